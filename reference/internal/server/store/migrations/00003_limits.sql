-- +goose Up

-- What an owner has chosen, and whether the host ignores it, as every host did before this format.
ALTER TABLE hosts ADD COLUMN limits TEXT NOT NULL DEFAULT '{"ignored":true}';

ALTER TABLE sessions ADD COLUMN name TEXT NOT NULL DEFAULT '';
-- The host's word on the latest activity, while output counts. It ends nothing.
ALTER TABLE sessions ADD COLUMN active_at BIGINT;
