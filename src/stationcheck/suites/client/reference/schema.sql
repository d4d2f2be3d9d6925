-- The owner, the cursor and other single values, as JSON.
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Content is as on the wire, so a holder's value is encrypted here too. NULL is a deleted key.
-- `seen` says that the running baseline, or anything newer, has mentioned the row.
CREATE TABLE registers (
  key TEXT PRIMARY KEY,
  channel TEXT NOT NULL,
  revision INTEGER NOT NULL,
  content TEXT,
  seen INTEGER NOT NULL
);

-- A removed intent keeps its row, without a value, so that nothing older revives it.
CREATE TABLE intents (
  key TEXT PRIMARY KEY,
  position INTEGER NOT NULL,
  value TEXT,
  seen INTEGER NOT NULL
);

-- Both the deduplication record and, until it is handled, the object itself.
CREATE TABLE jobs (
  number INTEGER PRIMARY KEY,
  key TEXT NOT NULL UNIQUE,
  digest TEXT NOT NULL,
  kind TEXT NOT NULL,
  id TEXT NOT NULL,
  pending TEXT
);
CREATE INDEX pending_jobs ON jobs (number) WHERE pending IS NOT NULL;

-- The verified Commit from which a stream goes on. Position -1 stands before the genesis.
CREATE TABLE heads (stream TEXT PRIMARY KEY, position INTEGER NOT NULL, commit_id TEXT);

CREATE TABLE stream_rows (
  stream TEXT NOT NULL,
  position INTEGER NOT NULL,
  commit_id TEXT NOT NULL,
  event_id TEXT,
  preview INTEGER NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (stream, position)
);
CREATE INDEX rows_by_event ON stream_rows (event_id);

CREATE TABLE current_results (
  realm_id TEXT NOT NULL,
  selector TEXT NOT NULL,
  position INTEGER NOT NULL,
  result TEXT NOT NULL,
  PRIMARY KEY (realm_id, selector)
);

CREATE TABLE members (
  realm_id TEXT NOT NULL,
  member TEXT NOT NULL,
  actor TEXT NOT NULL,
  PRIMARY KEY (realm_id, member)
);
