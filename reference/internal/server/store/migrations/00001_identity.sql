-- +goose Up

-- Times are microseconds since 1970. A column named *_mac holds an HMAC under
-- the master secret, never the secret itself.

CREATE TABLE instance (
    id           TEXT PRIMARY KEY,
    secret_check TEXT NOT NULL, -- tells a wrong master secret from the right one
    created_at   BIGINT NOT NULL
);

CREATE TABLE signing_keys (
    kid        TEXT PRIMARY KEY,
    sealed     TEXT NOT NULL, -- the private key, encrypted under the master secret
    created_at BIGINT NOT NULL,
    signs_from BIGINT NOT NULL,
    retires_at BIGINT
);

CREATE TABLE audit (
    seq        BIGINT PRIMARY KEY,
    at         BIGINT NOT NULL,
    action     TEXT NOT NULL,
    outcome    TEXT NOT NULL,
    actor_kind TEXT NOT NULL,
    actor_id   TEXT,
    device_id  TEXT,
    target_id  TEXT,
    host_id    TEXT,
    session_id TEXT,
    detail     TEXT NOT NULL,
    hash       TEXT NOT NULL,
    hash_mac   TEXT NOT NULL
);
CREATE INDEX audit_at ON audit (at, seq);
CREATE INDEX audit_action ON audit (action, seq);
CREATE INDEX audit_denied ON audit (seq) WHERE outcome = 'denied';
CREATE INDEX audit_actor ON audit (actor_id, seq) WHERE actor_id IS NOT NULL;
CREATE INDEX audit_target ON audit (target_id, seq) WHERE target_id IS NOT NULL;
CREATE INDEX audit_host ON audit (host_id, seq) WHERE host_id IS NOT NULL;
CREATE INDEX audit_session ON audit (session_id, seq) WHERE session_id IS NOT NULL;

CREATE TABLE users (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    name_key    TEXT NOT NULL UNIQUE, -- the name in lower case
    is_owner    BOOLEAN NOT NULL,
    created_at  BIGINT NOT NULL,
    disabled_at BIGINT
);

CREATE TABLE user_groups (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    name_key   TEXT UNIQUE, -- NULL once deleted, which frees the name
    created_at BIGINT NOT NULL,
    deleted_at BIGINT
);

CREATE TABLE group_members (
    group_id TEXT NOT NULL REFERENCES user_groups (id),
    user_id  TEXT NOT NULL REFERENCES users (id),
    PRIMARY KEY (group_id, user_id)
);
CREATE INDEX group_members_user ON group_members (user_id);

CREATE TABLE invitations (
    id         TEXT PRIMARY KEY,
    user_id    TEXT NOT NULL REFERENCES users (id),
    code_mac   TEXT NOT NULL UNIQUE,
    created_by TEXT REFERENCES users (id), -- NULL: the operator
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE devices (
    id           TEXT PRIMARY KEY,
    user_id      TEXT NOT NULL REFERENCES users (id),
    kind         TEXT NOT NULL,
    name         TEXT NOT NULL,
    jkt          TEXT, -- the thumbprint of a native device's DPoP key
    step_up_key  TEXT, -- a public JWK
    created_at   BIGINT NOT NULL,
    last_seen_at BIGINT NOT NULL,
    revoked_at   BIGINT
);
CREATE INDEX devices_user ON devices (user_id, id);

CREATE TABLE passkeys (
    id            TEXT PRIMARY KEY,
    user_id       TEXT NOT NULL REFERENCES users (id),
    name          TEXT NOT NULL,
    credential_id TEXT NOT NULL UNIQUE,
    credential    TEXT NOT NULL, -- the public key, counter and flags
    created_at    BIGINT NOT NULL,
    last_used_at  BIGINT
);
CREATE INDEX passkeys_user ON passkeys (user_id);

CREATE TABLE logins (
    id            TEXT PRIMARY KEY,
    user_id       TEXT NOT NULL REFERENCES users (id),
    device_id     TEXT NOT NULL REFERENCES devices (id),
    passkey_id    TEXT, -- the passkey that let it in, if one did
    secret_mac    TEXT NOT NULL UNIQUE, -- of the refresh token or the cookie
    created_at    BIGINT NOT NULL,
    expires_at    BIGINT NOT NULL,
    step_up_at    BIGINT,
    step_up_spent BOOLEAN NOT NULL DEFAULT FALSE,
    ended_at      BIGINT,
    end_reason    TEXT
);
CREATE INDEX logins_user ON logins (user_id, id);
CREATE INDEX logins_device ON logins (device_id);
CREATE INDEX logins_live ON logins (expires_at) WHERE ended_at IS NULL;

-- What a native device asks a person to approve in a browser.
CREATE TABLE approvals (
    id          TEXT PRIMARY KEY,
    action      TEXT NOT NULL,
    state       TEXT NOT NULL,
    device_name TEXT NOT NULL,
    address     TEXT NOT NULL,
    jkt         TEXT NOT NULL,
    step_up_key TEXT,
    user_id     TEXT REFERENCES users (id),
    login_id    TEXT REFERENCES logins (id),
    passkey_id  TEXT,
    target_id   TEXT,
    cek         TEXT,
    created_at  BIGINT NOT NULL,
    expires_at  BIGINT NOT NULL,
    decided_at  BIGINT
);
CREATE INDEX approvals_login ON approvals (login_id);

CREATE TABLE api_tokens (
    id         TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    token_mac  TEXT NOT NULL UNIQUE,
    created_by TEXT NOT NULL REFERENCES users (id),
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT
);

-- Challenges and DPoP proofs that were used, until they would be refused anyway.
CREATE TABLE spent (
    id         TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
CREATE INDEX spent_expiry ON spent (expires_at);
