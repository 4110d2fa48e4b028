-- +goose Up

-- The kind of a session that runs a command: exec or exec-pty.
ALTER TABLE sessions ADD COLUMN exec TEXT NOT NULL DEFAULT '';
