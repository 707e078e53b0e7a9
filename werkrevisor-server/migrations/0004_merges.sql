-- The log of merges, and what became of each. `way` is the stage that its pull request ended in.
CREATE TABLE merges (
    id TEXT COLLATE "C" PRIMARY KEY,
    time BIGINT NOT NULL,
    forge TEXT NOT NULL,
    repository TEXT NOT NULL,
    branch TEXT NOT NULL,
    merge_commit TEXT,
    way TEXT NOT NULL,
    -- The model and the config's digest, by which audits are grouped.
    setup TEXT NOT NULL,
    entry TEXT NOT NULL,
    reverted_by TEXT,
    broke_base BIGINT NOT NULL DEFAULT 0,
    -- Null unless it was drawn: open, fine or not_fine.
    audit TEXT,
    audited_at BIGINT
);
CREATE INDEX merges_by_time ON merges (time, id);
CREATE INDEX merges_by_way ON merges (way, time, reverted_by, broke_base, audit, forge, repository, branch);
CREATE INDEX merges_by_commit ON merges (merge_commit);
CREATE INDEX merges_audited ON merges (audit, time, id) WHERE audit IS NOT NULL;

-- One row for each notice and receiver. It stays after its delivery, so that none is sent twice.
CREATE TABLE notices (
    id TEXT NOT NULL,
    receiver TEXT NOT NULL,
    repository TEXT,
    notice TEXT NOT NULL,
    at BIGINT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    -- Null once it is delivered or given up.
    due_at BIGINT,
    PRIMARY KEY (id, receiver)
);
CREATE INDEX notices_due ON notices (due_at) WHERE due_at IS NOT NULL;

-- The rank of its colour, from 1 for GREEN; 0 without one.
ALTER TABLE pull_requests ADD COLUMN colour BIGINT NOT NULL DEFAULT 0;
UPDATE pull_requests SET colour = CASE
    WHEN position LIKE '%"verdict":"GREEN"%' THEN 1
    WHEN position LIKE '%"verdict":"YELLOW"%' THEN 2
    WHEN position LIKE '%"verdict":"ORANGE"%' THEN 3
    WHEN position LIKE '%"verdict":"ERROR"%' THEN 4
    WHEN position LIKE '%"verdict":"RED"%' THEN 5
    ELSE 0 END;

-- Null until the server has read them from the label's record.
ALTER TABLE labels ADD COLUMN title TEXT;
ALTER TABLE labels ADD COLUMN is_judged BIGINT;

-- The total of a list reads one index alone.
DROP INDEX reviews_by_time;
DROP INDEX reviews_by_repository;
DROP INDEX reviews_by_verdict;
CREATE INDEX reviews_by_time ON reviews (time, id, cost);
CREATE INDEX reviews_by_repository ON reviews (repository, time, id, verdict, cost);
CREATE INDEX reviews_by_verdict ON reviews (verdict, time, id, repository, cost);
ALTER TABLE review_reasons ADD COLUMN cost BIGINT NOT NULL DEFAULT 0;
UPDATE review_reasons SET cost = (SELECT cost FROM reviews WHERE reviews.id = review_reasons.id);
