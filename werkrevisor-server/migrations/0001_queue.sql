-- Times are Unix milliseconds, and money is in nano-USD.
-- A trigger is 0 for none, 1 for an event and 2 for a change.

-- One row for each pull request that waits for a turn or has one.
CREATE TABLE jobs (
    forge TEXT NOT NULL,
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    -- What has arrived since the latest turn began.
    wanted BIGINT NOT NULL,
    pushed TEXT,
    merge_group TEXT,
    -- What turns have taken on and not finished.
    taken BIGINT NOT NULL DEFAULT 0,
    taken_pushed TEXT,
    taken_merge_group TEXT,
    -- The turn under way, and the head that it works on.
    lease TEXT,
    head TEXT,
    -- When it may be claimed: the end of the lease or of the back-off.
    due_at BIGINT NOT NULL,
    failures BIGINT NOT NULL DEFAULT 0,
    deaths BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (forge, repository, number)
);
CREATE INDEX jobs_due ON jobs (forge, repository, due_at);
CREATE INDEX jobs_leased ON jobs (forge, repository) WHERE lease IS NOT NULL;

-- The repositories take turns, and each has one merge under way at most.
CREATE TABLE lanes (
    forge TEXT NOT NULL,
    repository TEXT NOT NULL,
    served BIGINT NOT NULL DEFAULT 0,
    merging_lease TEXT,
    polled_at BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (forge, repository)
);

CREATE TABLE deliveries (
    forge TEXT NOT NULL,
    id TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (forge, id)
);
CREATE INDEX deliveries_by_age ON deliveries (at);

CREATE TABLE pull_requests (
    forge TEXT NOT NULL,
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    -- Null until the forge has shown it.
    head TEXT,
    lain_head TEXT,
    -- 1 if its age was unknown, so that the news of that head's push proves it fresh.
    lain_is_assumed BIGINT NOT NULL DEFAULT 0,
    -- The digest of what a change was last queued for, and the forge's time of the last update.
    outline TEXT,
    updated BIGINT,
    -- The trigger of a turn that failed without a word on the pull request.
    owed BIGINT NOT NULL DEFAULT 0,
    looked_at BIGINT NOT NULL,
    ended_at BIGINT,
    -- Null until its first turn is over.
    stage TEXT,
    since BIGINT,
    ruling TEXT,
    review TEXT,
    trouble TEXT,
    -- The day and the budget under which its review lacked money.
    starved_under TEXT,
    position TEXT,
    PRIMARY KEY (forge, repository, number)
);
CREATE INDEX pull_requests_open ON pull_requests (forge, repository, head) WHERE ended_at IS NULL;
CREATE INDEX pull_requests_ended ON pull_requests (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX pull_requests_by_stage ON pull_requests (stage, since);
CREATE INDEX pull_requests_in_trouble ON pull_requests (looked_at) WHERE trouble IS NOT NULL;
CREATE INDEX pull_requests_starved ON pull_requests (since) WHERE starved_under IS NOT NULL;

CREATE TABLE gate_states (
    forge TEXT NOT NULL,
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (forge, repository, number)
);

-- The approvals on the dashboard.
CREATE TABLE approvals (
    forge TEXT NOT NULL,
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    ruling TEXT NOT NULL,
    login TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (forge, repository, number, ruling, login)
);

-- What the server's own calls have cost. A day is counted from 1970, in UTC.
CREATE TABLE spending (
    forge TEXT NOT NULL,
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    day BIGINT NOT NULL,
    cost BIGINT NOT NULL,
    PRIMARY KEY (forge, repository, number, day)
);
CREATE INDEX spending_by_day ON spending (day);

CREATE TABLE answers (
    request TEXT NOT NULL PRIMARY KEY,
    at BIGINT NOT NULL,
    answer TEXT NOT NULL
);
CREATE INDEX answers_by_age ON answers (at);

-- Named moments that all servers share: since when merging is stopped, and until when a duty is taken.
CREATE TABLE moments (
    name TEXT NOT NULL PRIMARY KEY,
    at BIGINT NOT NULL
);
