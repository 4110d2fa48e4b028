-- +goose Up

-- A node that is not listed holds no connection, whatever other rows say.
CREATE TABLE nodes (
    id         TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

CREATE TABLE hosts (
    id              TEXT PRIMARY KEY,
    name            TEXT NOT NULL,
    state           TEXT NOT NULL,
    key_generation  BIGINT NOT NULL,
    wrong_tries     BIGINT NOT NULL,
    disabled_reason TEXT NOT NULL,
    code_mac        TEXT UNIQUE,
    code_expires_at BIGINT,
    noise_key       TEXT,
    auth_key        TEXT,
    platform        TEXT NOT NULL,
    host_version    TEXT NOT NULL,
    llm_credentials TEXT NOT NULL,
    holder_id       TEXT REFERENCES users (id),
    assignee_id     TEXT REFERENCES users (id),
    server_host     BOOLEAN NOT NULL, -- as declared
    report          TEXT NOT NULL,    -- the latest, or the offer made at pairing
    connection      BIGINT NOT NULL,  -- counts control connections
    node_id         TEXT,             -- has the latest one
    reported        BOOLEAN NOT NULL, -- on that connection
    last_seen_at    BIGINT,
    created_at      BIGINT NOT NULL,
    version         BIGINT NOT NULL
);

-- A row stays when its assignment ends, because a name serves one, ever.
CREATE TABLE assignments (
    host_id    TEXT NOT NULL REFERENCES hosts (id),
    os_user    TEXT NOT NULL,
    user_id    TEXT NOT NULL REFERENCES users (id),
    created_at BIGINT NOT NULL,
    ended_at   BIGINT,
    PRIMARY KEY (host_id, os_user)
);
CREATE UNIQUE INDEX assignments_person ON assignments (host_id, user_id) WHERE ended_at IS NULL;

CREATE TABLE grants (
    id         TEXT PRIMARY KEY,
    host_id    TEXT NOT NULL REFERENCES hosts (id),
    user_id    TEXT REFERENCES users (id),
    group_id   TEXT REFERENCES user_groups (id),
    reason     TEXT NOT NULL,
    granted_by TEXT NOT NULL REFERENCES users (id),
    granted_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT,
    CHECK ((user_id IS NULL) <> (group_id IS NULL))
);
CREATE INDEX grants_host ON grants (host_id) WHERE revoked_at IS NULL;
CREATE INDEX grants_expiry ON grants (expires_at) WHERE revoked_at IS NULL;

CREATE TABLE sessions (
    id           TEXT PRIMARY KEY,
    host_id      TEXT NOT NULL REFERENCES hosts (id),
    user_id      TEXT NOT NULL REFERENCES users (id),
    os_user      TEXT NOT NULL,
    profile      TEXT NOT NULL,
    workdir      BIGINT,
    opened_at    BIGINT NOT NULL,
    state        TEXT NOT NULL,
    -- The latest session grant:
    generation   BIGINT NOT NULL,
    grant_state  TEXT NOT NULL,
    deadline     BIGINT NOT NULL,
    device_id    TEXT NOT NULL,
    login_id     TEXT NOT NULL,
    connection   BIGINT NOT NULL, -- the control connection that is to announce it
    node_id      TEXT,            -- has the stream that claimed it
    started_at   BIGINT,
    detached_at  BIGINT,
    input_at     BIGINT NOT NULL,
    closed_at    BIGINT,
    close_reason TEXT NOT NULL,
    close_detail TEXT NOT NULL,
    exit_code    BIGINT,
    bytes_in     BIGINT NOT NULL,
    bytes_out    BIGINT NOT NULL,
    version      BIGINT NOT NULL,
    due_at       BIGINT -- of the next limit; NULL once closed and drained
);
CREATE INDEX sessions_user ON sessions (user_id, id);
CREATE INDEX sessions_host ON sessions (host_id, id);
CREATE INDEX sessions_state ON sessions (state, id);
CREATE INDEX sessions_due ON sessions (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX sessions_live_user ON sessions (user_id) WHERE due_at IS NOT NULL;
CREATE INDEX sessions_live_host ON sessions (host_id) WHERE due_at IS NOT NULL;
