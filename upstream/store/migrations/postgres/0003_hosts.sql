-- +goose Up
-- The member of a cluster that last took the conversation into memory.
ALTER TABLE conversations ADD COLUMN host TEXT NOT NULL DEFAULT '';
