-- +goose Up
-- A deleted response keeps its row, emptied, so that its chain stays whole.
CREATE TABLE responses (
    id       TEXT   NOT NULL PRIMARY KEY,
    owner    BYTEA  NOT NULL, -- the digest of a principal
    previous TEXT   NOT NULL, -- empty at the start of a chain
    used_at  BIGINT NOT NULL, -- Unix milliseconds
    link     BYTEA,           -- sealed JSON: what it adds to its chain's history
    body     BYTEA,           -- sealed JSON: as its client got it
    input    BYTEA            -- sealed JSON: as its client sent it
);
CREATE INDEX responses_by_use ON responses (used_at);
CREATE INDEX responses_by_previous ON responses (previous) WHERE previous <> '';

-- The approvals that can still be given. A row says nothing of the arguments.
CREATE TABLE approvals (
    digest     BYTEA  NOT NULL PRIMARY KEY,
    server     TEXT   NOT NULL,
    tool       TEXT   NOT NULL,
    expires_at BIGINT NOT NULL -- Unix milliseconds
);
CREATE INDEX approvals_by_expiry ON approvals (expires_at);
