CREATE TABLE station (
    did TEXT NOT NULL,
    token_secret BLOB NOT NULL,
    clock_offset_ms INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE accounts (
    account TEXT PRIMARY KEY,
    did TEXT NOT NULL,
    control_realm_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    controller TEXT REFERENCES accounts
);

CREATE TABLE devices (
    verification_method TEXT PRIMARY KEY,
    account TEXT NOT NULL REFERENCES accounts,
    authorization_event_id TEXT NOT NULL,
    public_key BLOB NOT NULL,
    hpke_key_digest TEXT,
    active INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX devices_of_account ON devices (account);

CREATE TABLE sessions (
    grant_hash TEXT PRIMARY KEY,
    verification_method TEXT NOT NULL REFERENCES devices,
    key_thumbprint TEXT NOT NULL,
    expires_ms INTEGER NOT NULL
);

-- A row is never deleted: its revision is the high-water mark.
CREATE TABLE registers (
    account TEXT NOT NULL,
    key TEXT NOT NULL,
    revision INTEGER NOT NULL,
    content TEXT,           -- JSON; NULL unless the value is live
    updated_at TEXT,
    event TEXT,             -- the holder's Event that wrote this revision
    deleted_at_ms INTEGER,  -- set from deletion until the tombstone is collected
    PRIMARY KEY (account, key)
);

-- A row is never deleted: a draft is proposed once. The ciphertext is only in `changes`.
CREATE TABLE intents (
    controller TEXT NOT NULL,
    key TEXT NOT NULL,      -- the draft's account-data key
    event_id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,    -- available, consumed, expired or removed
    due_ms INTEGER,         -- when it expires or, after that, when it is removed
    value TEXT NOT NULL,    -- the intent without its handoff
    PRIMARY KEY (controller, key)
);
CREATE INDEX intents_due ON intents (controller, state, due_ms);

-- What the account stream replays.
CREATE TABLE changes (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    account TEXT NOT NULL,
    channel TEXT NOT NULL,
    key TEXT NOT NULL,
    removes INTEGER NOT NULL,
    at_ms INTEGER NOT NULL,
    superseded_at INTEGER,  -- the position of the key's next change
    item TEXT NOT NULL
);
CREATE INDEX changes_in_order ON changes (account, channel, position);
CREATE INDEX changes_of_key ON changes (account, channel, key, superseded_at);

-- The newest change that has been pruned. No cursor from before it can resume.
CREATE TABLE floors (
    account TEXT NOT NULL,
    channel TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (account, channel)
);

CREATE TABLE cursor_revocations (
    subject TEXT PRIMARY KEY,  -- one cursor's digest, or a device's verification method
    issued_until_ms INTEGER NOT NULL
);

CREATE TABLE deliveries (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    endpoint TEXT NOT NULL,
    item TEXT NOT NULL
);
CREATE INDEX deliveries_of_endpoint ON deliveries (endpoint, position);

-- Idempotency keys and message ids, with what they first stood for.
CREATE TABLE identities (
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    outcome TEXT NOT NULL,
    PRIMARY KEY (owner, name)
);

CREATE TABLE realms (
    realm_id TEXT PRIMARY KEY,
    history_access TEXT NOT NULL
);

CREATE TABLE streams (
    stream TEXT PRIMARY KEY,  -- its stream_ref as canonical JSON
    realm_id TEXT NOT NULL REFERENCES realms,
    creator TEXT NOT NULL REFERENCES accounts,
    next_position INTEGER NOT NULL,
    head TEXT                 -- NULL until its first Commit
);

CREATE TABLE commits (
    stream TEXT NOT NULL REFERENCES streams,
    position INTEGER NOT NULL,
    event_id TEXT NOT NULL UNIQUE,
    audience TEXT REFERENCES streams,  -- if set, only its members and the author see the Event
    commit_json TEXT NOT NULL,
    event TEXT NOT NULL,
    PRIMARY KEY (stream, position)
);

CREATE TABLE members (
    account TEXT NOT NULL REFERENCES accounts,
    stream TEXT NOT NULL REFERENCES streams,
    floor INTEGER NOT NULL,
    PRIMARY KEY (account, stream)
) WITHOUT ROWID;
CREATE INDEX members_of_stream ON members (stream);

CREATE TABLE current_results (
    stream TEXT NOT NULL REFERENCES streams,
    selector TEXT NOT NULL,
    position INTEGER NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (stream, selector)
);

CREATE TABLE snapshots (
    account TEXT NOT NULL,
    snapshot_id TEXT NOT NULL,
    until_ms INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (account, snapshot_id)
);

-- The newest snapshot that an account was given with a stream's head at this position.
CREATE TABLE snapshot_heads (
    account TEXT NOT NULL,
    stream TEXT NOT NULL,
    position INTEGER NOT NULL,
    snapshot_id TEXT NOT NULL,
    PRIMARY KEY (account, stream, position)
) WITHOUT ROWID;

CREATE TABLE bookmarks (
    account TEXT NOT NULL,
    handle TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    bookmark TEXT NOT NULL,
    PRIMARY KEY (account, handle)
);

CREATE TABLE keypackage_claims (
    commit_event_id TEXT NOT NULL,
    claim_ref TEXT NOT NULL,
    recipient TEXT NOT NULL REFERENCES devices,
    PRIMARY KEY (commit_event_id, claim_ref)
);
