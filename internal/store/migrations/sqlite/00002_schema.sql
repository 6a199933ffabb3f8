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
  offsets  TEXT    NOT NULL,
  renamed  TEXT    NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE arrivals (
  id         INTEGER NOT NULL PRIMARY KEY,
  stamped_at INTEGER NOT NULL,
  arrived_at INTEGER NOT NULL
) STRICT;
CREATE INDEX arrivals_by_stamp ON arrivals (stamped_at);

UPDATE cursors SET remote = '', position = min(position, COALESCE((SELECT MIN(position - size) FROM outbox_chunks), position))
WHERE name = 'relay';

-- Mentions keep their names, and a comment remembers all whom it has mentioned.
ALTER TABLE comments ADD COLUMN mention_names TEXT NOT NULL DEFAULT '';
ALTER TABLE comments ADD COLUMN ever_mentioned TEXT NOT NULL DEFAULT '';
UPDATE comments SET ever_mentioned = mentioned WHERE mentioned <> '' AND ever_mentioned = '';

-- A delete event removes what came before it, and only a deletion through the API is permanent.
ALTER TABLE tombstones ADD COLUMN permanent INTEGER NOT NULL DEFAULT 1;
ALTER TABLE tombstones ADD COLUMN removed_through INTEGER NOT NULL DEFAULT 0;

-- Version 1 took another producer's delete event for a final deletion. Such a tombstone is known by its
-- entity, which is still there, or by a comment id that Tidings never gave. A site that has neither posts nor
-- comments is one that sends only events.
UPDATE tombstones SET permanent = 0, removed_through = CAST(unixepoch('subsec') * 1000000 AS INTEGER)
WHERE permanent = 1 AND CASE entity_type
  WHEN 1 THEN EXISTS (SELECT 1 FROM posts WHERE id = entity_id) OR NOT EXISTS (SELECT 1 FROM posts) AND (SELECT comment_id FROM heads) = 0
  WHEN 2 THEN EXISTS (SELECT 1 FROM comments WHERE id = entity_id AND deleted = 0) OR entity_id > (SELECT comment_id FROM heads)
  WHEN 3 THEN EXISTS (SELECT 1 FROM users WHERE id = entity_id)
  ELSE 0 END;

-- Version 1 trusted times in the future, which then overruled every later event.
UPDATE notices SET event_time = CAST(unixepoch('subsec') * 1000000 AS INTEGER) WHERE event_time > CAST(unixepoch('subsec') * 1000000 AS INTEGER);
UPDATE notifications SET created_at = CAST(unixepoch('subsec') * 1000000 AS INTEGER) WHERE created_at > CAST(unixepoch('subsec') * 1000000 AS INTEGER);
UPDATE notifications SET updated_at = CAST(unixepoch('subsec') * 1000000 AS INTEGER) WHERE updated_at > CAST(unixepoch('subsec') * 1000000 AS INTEGER);

-- Actors and items can be put away, and brought back.
ALTER TABLE notices ADD COLUMN away INTEGER NOT NULL DEFAULT 0;

-- The same for whole items.
ALTER TABLE notifications ADD COLUMN away INTEGER NOT NULL DEFAULT 0;

-- A post can be hidden.
ALTER TABLE posts ADD COLUMN hidden INTEGER NOT NULL DEFAULT 0;

CREATE TABLE blocks (
  user_id    INTEGER NOT NULL,
  blocked_id INTEGER NOT NULL,
  created_at INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, blocked_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX blocks_by_blocked ON blocks (blocked_id);

-- A declared type's delivery keeps its event's data.
ALTER TABLE notices ADD COLUMN data TEXT NOT NULL DEFAULT '';

-- Preferences go by the names of types and channels, where they were one bit for each type.
ALTER TABLE inboxes ADD COLUMN preferences TEXT NOT NULL DEFAULT '';
UPDATE inboxes SET preferences = concat(
  CASE WHEN inbox_off & 1 THEN ';reply/inbox=0' ELSE '' END,
  CASE WHEN inbox_off & 2 THEN ';mention/inbox=0' ELSE '' END,
  CASE WHEN inbox_off & 4 THEN ';comment/inbox=0' ELSE '' END,
  CASE WHEN inbox_off & 8 THEN ';like/inbox=0' ELSE '' END,
  CASE WHEN inbox_off & 16 THEN ';follow/inbox=0' ELSE '' END,
  CASE WHEN inbox_off & 32 THEN ';post/inbox=0' ELSE '' END,
  CASE WHEN inbox_off & 64 THEN ';announcement/inbox=0' ELSE '' END,
  CASE WHEN webhook_off & 1 THEN ';reply/webhook=0' ELSE '' END,
  CASE WHEN webhook_off & 2 THEN ';mention/webhook=0' ELSE '' END,
  CASE WHEN webhook_off & 4 THEN ';comment/webhook=0' ELSE '' END,
  CASE WHEN webhook_off & 8 THEN ';like/webhook=0' ELSE '' END,
  CASE WHEN webhook_off & 16 THEN ';follow/webhook=0' ELSE '' END,
  CASE WHEN webhook_off & 32 THEN ';post/webhook=0' ELSE '' END,
  CASE WHEN webhook_off & 64 THEN ';announcement/webhook=0' ELSE '' END
) WHERE inbox_off <> 0 OR webhook_off <> 0;
ALTER TABLE inboxes DROP COLUMN inbox_off;
ALTER TABLE inboxes DROP COLUMN webhook_off;

CREATE TABLE notification_types (
  number      INTEGER NOT NULL PRIMARY KEY,
  name        TEXT    NOT NULL,
  declared_at INTEGER NOT NULL DEFAULT 0
) STRICT;

INSERT INTO notification_types (number, name)
VALUES (0, 'reply'), (1, 'mention'), (2, 'comment'), (3, 'like'), (4, 'follow'), (5, 'post'), (6, 'announcement');

-- Comments can be held for review, hidden and reported.
ALTER TABLE comments ADD COLUMN state INTEGER NOT NULL DEFAULT 0;
ALTER TABLE comments ADD COLUMN unannounced INTEGER NOT NULL DEFAULT 0;
ALTER TABLE comments ADD COLUMN listed_for INTEGER NOT NULL DEFAULT 0;
ALTER TABLE comments ADD COLUMN held_reply_count INTEGER NOT NULL DEFAULT 0;
ALTER TABLE comments ADD COLUMN report_count INTEGER NOT NULL DEFAULT 0;
CREATE INDEX comments_by_listing ON comments (post_id, root_id, listed_for, id);
CREATE INDEX comments_by_likes ON comments (post_id, root_id, listed_for, like_count DESC, id);
CREATE INDEX comments_by_state_time ON comments (post_id, deleted, state, created_at);
CREATE INDEX comments_by_author_audience ON comments (author_id, audience, state, id);
CREATE INDEX comments_by_state ON comments (state, id);
CREATE INDEX comments_by_post ON comments (post_id, state, id);
DROP INDEX comments_by_time;
DROP INDEX comments_by_audience;

CREATE TABLE reports (
  comment_id INTEGER NOT NULL,
  user_id    INTEGER NOT NULL,
  reason     TEXT    NOT NULL DEFAULT '',
  created_at INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (comment_id, user_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX reports_by_user ON reports (user_id);

-- A post holds the ids of its pinned comments.
ALTER TABLE posts ADD COLUMN pinned TEXT NOT NULL DEFAULT '';

-- Whoever has a comment already counts as approved.
ALTER TABLE users ADD COLUMN approved INTEGER NOT NULL DEFAULT 0;
INSERT INTO users (id, approved) SELECT DISTINCT author_id, 1 FROM comments
WHERE author_id <> 0 AND author_id NOT IN (SELECT entity_id FROM tombstones WHERE entity_type = 3 AND permanent = 1)
ON CONFLICT DO UPDATE SET approved = 1;

-- The ids of the forum's own comments no longer meet ours: their subjects' kinds gain 32, and their
-- tombstones take the type 5. A comment is ours if we hold it, by that author, or if we deleted it.
UPDATE notifications SET kind = kind + 32
WHERE kind IN (2, 4)
  AND NOT EXISTS (SELECT 1 FROM comments c WHERE c.id = subject_id
    AND c.author_id = CASE kind WHEN 2 THEN user_id ELSE actor_id END)
  AND NOT EXISTS (SELECT 1 FROM tombstones WHERE tombstones.entity_type = 2 AND tombstones.entity_id = subject_id AND permanent = 1);
UPDATE notices SET kind = kind + 32
WHERE kind IN (2, 4, 6)
  AND NOT EXISTS (SELECT 1 FROM comments c WHERE c.id = subject_id
    AND c.author_id = CASE kind WHEN 2 THEN user_id ELSE actor_id END)
  AND NOT EXISTS (SELECT 1 FROM tombstones WHERE entity_type = 2 AND entity_id = subject_id AND permanent = 1);
UPDATE tombstones SET entity_type = 5 WHERE entity_type = 2 AND permanent = 0;

-- Another producer's event about one of our comments now counts as foreign. Its delivery gets a copy with the
-- foreign kind and no item, so that the event is still a repeat when it is delivered again.
INSERT OR IGNORE INTO notices (actor_id, user_id, kind, subject_id, notification_id, seq, active, event_time)
SELECT n.actor_id, n.user_id, n.kind + 32, n.subject_id, 0, 0, 0, n.event_time FROM notices n
WHERE n.kind = 2 AND NOT EXISTS (SELECT 1 FROM likes l
    WHERE l.entity_type = 2 AND l.entity_id = n.subject_id AND l.user_id = n.actor_id AND l.created_at = n.event_time)
  OR n.kind IN (4, 6) AND NOT EXISTS (SELECT 1 FROM comments c
    WHERE c.id = n.subject_id AND n.event_time IN (c.created_at, c.edited_at));

-- A sweep that version 1 left waiting looks for a deleted comment's items under their former kinds.
INSERT OR IGNORE INTO jobs (queue, order_key, origin, payload, state, attempts, run_at, owner, last_error, created_at)
SELECT 'sweep', CONCAT('recheck/upgrade-', t.entity_id), CONCAT('recheck/upgrade-', t.entity_id),
  CAST(CONCAT('{"task":"recheck","progress":{"Entity":{"EntityType":5,"EntityID":"', t.entity_id, '"}}}') AS BLOB), 0, 0, 0, '', '', CAST(unixepoch('subsec') * 1000000 AS INTEGER)
FROM tombstones t
WHERE t.entity_type = 5 AND EXISTS (SELECT 1 FROM notifications n WHERE n.kind IN (34, 36) AND n.subject_id = t.entity_id AND n.hidden = 0);

-- A post counts its top-level comments.
ALTER TABLE posts ADD COLUMN top_level_count INTEGER NOT NULL DEFAULT 0;
UPDATE posts SET top_level_count = (SELECT COUNT(*) FROM comments WHERE post_id = posts.id AND root_id = 0) WHERE comment_count > 0;

-- Likes are listed newest first.
CREATE INDEX likes_by_time ON likes (entity_type, entity_id, created_at, user_id);

-- A user or a post may come from a lookup.
ALTER TABLE users ADD COLUMN looked_up INTEGER NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN suspended_by_put INTEGER NOT NULL DEFAULT 0;

-- The same for posts.
ALTER TABLE posts ADD COLUMN looked_up INTEGER NOT NULL DEFAULT 0;
ALTER TABLE posts ADD COLUMN locked_by_put INTEGER NOT NULL DEFAULT 0;
ALTER TABLE posts ADD COLUMN hidden_by_put INTEGER NOT NULL DEFAULT 0;

CREATE TABLE lookups (
  entity_type  INTEGER NOT NULL,
  entity_id    INTEGER NOT NULL,
  pending      INTEGER NOT NULL DEFAULT 0,
  requested_at INTEGER NOT NULL DEFAULT 0,
  excerpt      TEXT    NOT NULL DEFAULT '',
  PRIMARY KEY (entity_type, entity_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX lookups_by_request ON lookups (pending, requested_at);

-- A user can be reached by mail.
ALTER TABLE users ADD COLUMN email TEXT NOT NULL DEFAULT '';
ALTER TABLE users ADD COLUMN time_zone TEXT NOT NULL DEFAULT '';
ALTER TABLE users ADD COLUMN email_refused INTEGER NOT NULL DEFAULT 0;

-- An inbox says when its user may be reached, and whether a digest is collecting items.
ALTER TABLE inboxes ADD COLUMN digest TEXT NOT NULL DEFAULT '';
ALTER TABLE inboxes ADD COLUMN quiet_from INTEGER NOT NULL DEFAULT 0;
ALTER TABLE inboxes ADD COLUMN quiet_to INTEGER NOT NULL DEFAULT 0;
ALTER TABLE inboxes ADD COLUMN digest_since INTEGER NOT NULL DEFAULT 0;

CREATE TABLE push_subscriptions (
  user_id     INTEGER NOT NULL,
  id          INTEGER NOT NULL,
  endpoint    TEXT    NOT NULL DEFAULT '',
  public_key  TEXT    NOT NULL DEFAULT '',
  auth_secret TEXT    NOT NULL DEFAULT '',
  renewed_at  INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, id)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX push_subscriptions_by_id ON push_subscriptions (id);

-- Each queue keeps its latest error. It starts with that of its newest job that is retrying or dead.
CREATE TABLE queue_errors (
  queue     TEXT    NOT NULL PRIMARY KEY,
  message   TEXT    NOT NULL,
  failed_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

INSERT INTO queue_errors (queue, message, failed_at)
SELECT queue, last_error, 0 FROM jobs WHERE id IN (SELECT id FROM (SELECT MAX(id) AS id FROM jobs WHERE state IN (2, 3) GROUP BY queue) AS newest);

-- An announcement says whom it is for.
ALTER TABLE announcements ADD COLUMN audience TEXT NOT NULL DEFAULT '';
ALTER TABLE announcements ADD COLUMN unregistered_count INTEGER NOT NULL DEFAULT 0;

-- Each commit records what it changed, for the processes' caches.
CREATE TABLE change_logs (
  id       INTEGER PRIMARY KEY,
  position INTEGER NOT NULL DEFAULT 0
) STRICT;

INSERT INTO change_logs (id) VALUES (1), (2), (3);

CREATE TABLE changes (
  log_id   INTEGER NOT NULL,
  position INTEGER NOT NULL,
  nonce    INTEGER NOT NULL,
  scopes   BLOB,
  PRIMARY KEY (log_id, position)
) STRICT, WITHOUT ROWID;

-- A log is never empty, so a cache can always name the entry that it has reached.
INSERT INTO changes (log_id, position, nonce) VALUES (0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0);

ALTER TABLE heads ADD COLUMN change_position INTEGER NOT NULL DEFAULT 0;
