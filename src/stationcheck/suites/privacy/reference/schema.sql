-- For both SQLite and PostgreSQL.
CREATE TABLE issuer_key (pem TEXT NOT NULL);
CREATE TABLE family (id TEXT PRIMARY KEY, tenant_id TEXT NOT NULL);
CREATE TABLE membership (
  account_id TEXT NOT NULL,
  family_id TEXT NOT NULL,
  role TEXT NOT NULL,
  PRIMARY KEY (account_id, family_id)
);
CREATE TABLE subject (
  id TEXT PRIMARY KEY,
  tenant_id TEXT NOT NULL,
  family_id TEXT NOT NULL,
  display_name TEXT NOT NULL,
  status TEXT NOT NULL
);

-- A subject's content. Each key starts with the subject, by which all of it is looked up.
CREATE TABLE profile (subject_id TEXT, id TEXT, body TEXT, PRIMARY KEY (subject_id, id));
CREATE TABLE fact (subject_id TEXT, id TEXT, body TEXT, PRIMARY KEY (subject_id, id));
CREATE TABLE summary (subject_id TEXT, id TEXT, body TEXT, PRIMARY KEY (subject_id, id));
CREATE TABLE story (subject_id TEXT, id TEXT, body TEXT, PRIMARY KEY (subject_id, id));
CREATE TABLE device_binding (subject_id TEXT, id TEXT, body TEXT, PRIMARY KEY (subject_id, id));
CREATE TABLE consent (subject_id TEXT, id TEXT, status TEXT, PRIMARY KEY (subject_id, id));
CREATE TABLE conversation (subject_id TEXT, id TEXT, status TEXT, PRIMARY KEY (subject_id, id));
CREATE TABLE transcript (
  subject_id TEXT, id TEXT, body TEXT, words JSON, PRIMARY KEY (subject_id, id)
);
CREATE TABLE memory (subject_id TEXT, id TEXT, body TEXT, status TEXT, PRIMARY KEY (subject_id, id));
CREATE TABLE memory_index (
  subject_id TEXT, id TEXT, embedding BYTEA, provider_ref TEXT, status TEXT,
  PRIMARY KEY (subject_id, id)
);
CREATE TABLE snapshot (subject_id TEXT, id TEXT, state JSON, PRIMARY KEY (subject_id, id));
CREATE TABLE callback (subject_id TEXT, id TEXT, payload BYTEA, PRIMARY KEY (subject_id, id));
CREATE TABLE export_task (
  subject_id TEXT, id TEXT, object_ref TEXT, sha256 TEXT, status TEXT, PRIMARY KEY (subject_id, id)
);
CREATE TABLE recording_segment (
  subject_id TEXT, id TEXT, object_ref TEXT, sha256 TEXT, status TEXT, PRIMARY KEY (subject_id, id)
);

CREATE TABLE privacy_request (
  id TEXT PRIMARY KEY,
  tenant_id TEXT NOT NULL,
  requester_id TEXT NOT NULL,
  idempotency_key TEXT NOT NULL,
  request_sha256 TEXT NOT NULL,
  subject_id TEXT NOT NULL,
  type TEXT NOT NULL,
  status TEXT NOT NULL,
  categories TEXT NOT NULL,
  counts TEXT,
  reason_sha256 TEXT,
  -- As they were at acceptance, since another subtask clears them.
  provider_references INTEGER NOT NULL,
  UNIQUE (tenant_id, requester_id, idempotency_key)
);
CREATE INDEX requests_of_subject ON privacy_request (subject_id);
CREATE TABLE privacy_subtask (
  request_id TEXT NOT NULL,
  subsystem TEXT NOT NULL,
  target TEXT NOT NULL,
  status TEXT NOT NULL,
  attempts INTEGER NOT NULL,
  last_error TEXT,
  PRIMARY KEY (request_id, subsystem, target)
);
-- An event is due from `due_ms` on, and delivered once that is NULL.
CREATE TABLE outbox (request_id TEXT PRIMARY KEY, type TEXT NOT NULL, due_ms BIGINT);
CREATE INDEX due_events ON outbox (due_ms) WHERE due_ms IS NOT NULL;
CREATE TABLE audit (request_id TEXT NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL, detail TEXT);
CREATE TABLE tombstone (subject_sha256 TEXT PRIMARY KEY, retention_reason TEXT NOT NULL);
