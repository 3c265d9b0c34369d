-- Format 1. Times are Unix milliseconds, and costs are microseconds.

CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time INTEGER NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    mod TEXT NOT NULL,
    kind TEXT NOT NULL,
    shadow INTEGER NOT NULL,
    event TEXT NOT NULL,
    rule TEXT NOT NULL,
    reason TEXT NOT NULL,
    input TEXT NOT NULL,
    cost INTEGER NOT NULL,
    false_alarm INTEGER NOT NULL DEFAULT 0
) STRICT;
-- It holds all that statistics need, so that they read no input.
CREATE INDEX entries_by_time ON entries (time, kind, mod, rule, shadow, false_alarm, agent, project);

-- Every run of a hook, those that passed included, summed by the hour.
CREATE TABLE costs (
    hour INTEGER NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    mod TEXT NOT NULL,
    calls INTEGER NOT NULL,
    total INTEGER NOT NULL,
    longest INTEGER NOT NULL,
    PRIMARY KEY (hour, project, agent, mod)
) STRICT, WITHOUT ROWID;

-- `owner` is the session's id, the project's root, or empty on the user's shelf.
CREATE TABLE shelves (
    id INTEGER PRIMARY KEY,
    mod TEXT NOT NULL,
    kind TEXT NOT NULL,
    owner TEXT NOT NULL,
    used INTEGER NOT NULL,
    written INTEGER NOT NULL,
    UNIQUE (mod, kind, owner)
) STRICT;
CREATE INDEX session_shelves_by_time ON shelves (written) WHERE kind = 'session';

CREATE TABLE stored_values (
    shelf INTEGER NOT NULL REFERENCES shelves ON DELETE CASCADE,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (shelf, key)
) STRICT;

-- Spool files that have been taken in, so that none is taken twice.
CREATE TABLE spooled (
    name TEXT PRIMARY KEY,
    time INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
