-- The MySQL migration of the same number gives the reasons.

-- +goose Up
CREATE TABLE identities (
  id          INTEGER NOT NULL PRIMARY KEY,
  database_id TEXT    NOT NULL,
  outbox_id   TEXT    NOT NULL,
  created_at  INTEGER NOT NULL
) STRICT;

INSERT INTO identities (id, database_id, outbox_id, created_at)
SELECT 1, lower(hex(randomblob(8))), lower(hex(randomblob(8))),
  CASE WHEN EXISTS (SELECT 1 FROM heads WHERE clock > 0) OR EXISTS (SELECT 1 FROM inboxes)
    OR EXISTS (SELECT 1 FROM goose_db_version WHERE version_id = 1 AND tstamp < datetime('now', '-1 minute'))
  THEN 0 ELSE CAST(unixepoch('subsec') * 1000000 AS INTEGER) END;

CREATE TABLE outbox_marks (
  id       INTEGER NOT NULL PRIMARY KEY,
  position INTEGER NOT NULL
) STRICT;

INSERT INTO outbox_marks (id, position) VALUES (1, 0);

CREATE TABLE confirmed_blocks (
  block INTEGER NOT NULL PRIMARY KEY,
  bits  BLOB    NOT NULL
) STRICT;

CREATE TABLE group_states (
  name     TEXT    NOT NULL PRIMARY KEY,
  start_at INTEGER NOT NULL,
  broker   TEXT    NOT NULL,
  offsets  TEXT    NOT NULL
) STRICT, WITHOUT ROWID;

UPDATE cursors SET remote = '', position = min(position, COALESCE((SELECT MIN(position - size) FROM outbox_chunks), position))
WHERE name = 'relay';

-- Mentions keep their names, and a comment remembers all whom it has mentioned.
ALTER TABLE comments ADD COLUMN mention_names TEXT NOT NULL DEFAULT '';
ALTER TABLE comments ADD COLUMN ever_mentioned TEXT NOT NULL DEFAULT '';
UPDATE comments SET ever_mentioned = mentioned WHERE mentioned <> '' AND ever_mentioned = '';
