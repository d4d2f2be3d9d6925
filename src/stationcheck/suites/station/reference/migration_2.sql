ALTER TABLE station ADD COLUMN edition TEXT NOT NULL DEFAULT 'base';

-- A row never changes.
CREATE TABLE cursor_handles (
    handle TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    issued_ms INTEGER NOT NULL,
    expires_ms INTEGER NOT NULL,
    record TEXT NOT NULL  -- for whom and what, in which session, and the place
) WITHOUT ROWID;
CREATE INDEX handles_of_account ON cursor_handles (account, expires_ms);

CREATE TABLE handle_revocations (
    handle TEXT NOT NULL,   -- of the cursor that the request named
    scope TEXT NOT NULL,
    account TEXT NOT NULL,
    subject TEXT NOT NULL,  -- a handle, a session or a device
    until_ms INTEGER NOT NULL,
    PRIMARY KEY (handle, scope)
);
CREATE INDEX revocations_of_account ON handle_revocations (account, subject);
