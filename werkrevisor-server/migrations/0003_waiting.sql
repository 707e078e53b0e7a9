-- The base branch in whose line it is.
ALTER TABLE pull_requests ADD COLUMN line TEXT;
-- What its next turn waits for, beside events: forge, lock, line, base, time or review.
ALTER TABLE pull_requests ADD COLUMN waits_for TEXT;
ALTER TABLE pull_requests ADD COLUMN wake_at BIGINT;
-- It grows while the turns keep waiting for the same.
ALTER TABLE pull_requests ADD COLUMN pause BIGINT NOT NULL DEFAULT 0;

CREATE INDEX pull_requests_in_line ON pull_requests (forge, repository, line, number) WHERE line IS NOT NULL;
CREATE INDEX pull_requests_waiting ON pull_requests (forge, repository, waits_for, number) WHERE waits_for IS NOT NULL;
