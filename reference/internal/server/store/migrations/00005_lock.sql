-- +goose Up

-- The log of the lock. The server carries it, and holds none of its keys.
CREATE TABLE lock_statements (
    seq       BIGINT PRIMARY KEY,
    statement TEXT NOT NULL
);
