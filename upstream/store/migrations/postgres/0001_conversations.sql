-- +goose Up
CREATE TABLE conversations (
    id      TEXT   NOT NULL PRIMARY KEY,
    caller  BYTEA  NOT NULL,           -- sealed JSON, without the token
    token   BYTEA,                     -- sealed
    proofs  BYTEA,                     -- SHA-256 digests, end to end
    epoch   BIGINT NOT NULL DEFAULT 0, -- of the only owner that may append
    appends BIGINT NOT NULL DEFAULT 0, -- the journal's last seq
    used_at BIGINT NOT NULL            -- Unix milliseconds
);
CREATE INDEX conversations_by_use ON conversations (used_at);

CREATE TABLE journal (
    conversation TEXT   NOT NULL,
    seq          BIGINT NOT NULL,
    records      BYTEA  NOT NULL, -- one append: a sealed JSON array
    UNIQUE (conversation, seq)
);

-- One row, which only the store's own secret key can open.
CREATE TABLE key_check (
    id     INTEGER NOT NULL PRIMARY KEY,
    sealed BYTEA   NOT NULL
);
