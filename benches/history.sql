-- For the dashboard's benchmark: 1 in 50 pull requests is open, and the bot has merged the others.
-- 1 in 10 merges is drawn for an audit, and 1 in 20 reviews has a label.
UPDATE reviews SET forge = 'github';

INSERT INTO pull_requests (forge, repository, number, looked_at, since, ended_at, stage, colour, review, position)
SELECT forge, repository, pull_request, time, time, IIF(pull_request % 50, time, NULL),
    IIF(pull_request % 50, 'merged_alone', 'awaits_approval'), 2, id,
    json_object('title', 'A change', 'verdict', verdict,
        'stage', IIF(pull_request % 50, 'merged_alone', 'awaits_approval'))
FROM reviews WHERE TRUE ON CONFLICT DO NOTHING;

INSERT INTO merges (id, time, forge, repository, branch, way, setup, entry, audit, audited_at)
SELECT review, since, forge, repository, 'main', stage, 'a model', json_object('title', 'A change'),
    CASE number % 20 WHEN 1 THEN 'open' WHEN 2 THEN 'fine' END, since
FROM pull_requests WHERE ended_at IS NOT NULL;

INSERT INTO labels (review, source, finding, is_real, turn, title, is_judged)
SELECT id, IIF(rowid % 100, 'approval', 'mark'), substr(id, 21), 0, 1, 'A finding', 1
FROM reviews WHERE rowid % 20 = 0;
