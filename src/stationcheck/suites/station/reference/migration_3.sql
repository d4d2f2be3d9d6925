CREATE TABLE peers (
    service_id TEXT PRIMARY KEY,
    trust_domain TEXT NOT NULL,
    url TEXT NOT NULL,
    verification_method TEXT NOT NULL UNIQUE,
    public_key BLOB NOT NULL
);

-- The Realms that another Station governs.
CREATE TABLE replicas (
    realm_id TEXT PRIMARY KEY REFERENCES realms,
    governor TEXT NOT NULL REFERENCES peers,
    generation INTEGER NOT NULL,
    anchor INTEGER NOT NULL  -- the position up to which a snapshot has given the current results
);

CREATE TABLE remote_members (
    stream TEXT NOT NULL REFERENCES streams,
    station TEXT NOT NULL,
    principal TEXT NOT NULL,
    floor INTEGER NOT NULL,
    PRIMARY KEY (stream, station, principal)
) WITHOUT ROWID;

CREATE TABLE replicated_welcomes (welcome_id TEXT PRIMARY KEY) WITHOUT ROWID;

-- A row stays until its peer has stored the item.
CREATE TABLE peer_outbox (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    peer TEXT NOT NULL REFERENCES peers,
    item TEXT NOT NULL
);
