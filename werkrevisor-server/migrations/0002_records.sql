-- The usage records, their labels and their sums.

-- One row. Whoever changes the tables below updates it first, so writers take turns.
CREATE TABLE review_count (reviews BIGINT NOT NULL);
INSERT INTO review_count VALUES (0);

-- What lists and sums need. An unknown repository is ''.
CREATE TABLE reviews (
    id TEXT COLLATE "C" PRIMARY KEY,
    time BIGINT NOT NULL,
    repository TEXT NOT NULL,
    pull_request BIGINT,
    forge TEXT,
    title TEXT,
    verdict TEXT NOT NULL,
    by_a_model BIGINT NOT NULL,
    reasons TEXT NOT NULL,
    cost BIGINT NOT NULL,
    judge_cost BIGINT NOT NULL
);
CREATE INDEX reviews_by_time ON reviews (time, id);
CREATE INDEX reviews_by_repository ON reviews (repository, time, id, verdict);
CREATE INDEX reviews_by_verdict ON reviews (verdict, time, id, repository);
CREATE INDEX reviews_by_pull_request ON reviews (pull_request, repository, time, id);

-- `shares` is what the review added to `review_sums`, so that pruning takes back exactly that.
CREATE TABLE review_records (
    id TEXT COLLATE "C" PRIMARY KEY REFERENCES reviews ON DELETE CASCADE,
    shares TEXT NOT NULL,
    record TEXT NOT NULL
);

-- It repeats the columns that filters name, so that a filter by reason needs no join.
CREATE TABLE review_reasons (
    code TEXT NOT NULL,
    time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL REFERENCES reviews ON DELETE CASCADE,
    repository TEXT NOT NULL,
    pull_request BIGINT,
    verdict TEXT NOT NULL,
    PRIMARY KEY (code, time, id)
) WITHOUT ROWID;
CREATE INDEX review_reasons_by_id ON review_reasons (id);

CREATE TABLE review_decisions (
    id TEXT COLLATE "C" PRIMARY KEY REFERENCES reviews ON DELETE CASCADE,
    decisions TEXT NOT NULL
);

-- `turn` counts up among the labels of one finding.
CREATE TABLE labels (
    review TEXT COLLATE "C" NOT NULL REFERENCES reviews ON DELETE CASCADE,
    source TEXT NOT NULL,
    finding TEXT NOT NULL,
    is_real BIGINT NOT NULL,
    turn BIGINT NOT NULL,
    PRIMARY KEY (review, source, finding)
);
CREATE INDEX labels_by_finding ON labels (finding, turn);

-- `since` is the start of an hour or of a day, by the facet.
CREATE TABLE review_sums (
    facet TEXT NOT NULL,
    since BIGINT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (facet, since, name)
) WITHOUT ROWID;
