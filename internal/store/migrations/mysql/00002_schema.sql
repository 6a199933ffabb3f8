-- MySQL commits each statement by itself, so every one is safe to run again after a crash. It has no
-- ADD COLUMN IF NOT EXISTS, so each ALTER is prepared only if a column that it adds is missing.

-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS identities (
  id          BIGINT      NOT NULL PRIMARY KEY,
  database_id VARCHAR(64) NOT NULL,
  outbox_id   VARCHAR(64) NOT NULL,
  created_at  BIGINT      NOT NULL
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- Only a database that is being made now gets a time. An older one gets 0, so its inbox skips no record.
INSERT IGNORE INTO identities (id, database_id, outbox_id, created_at)
SELECT 1, LOWER(HEX(RANDOM_BYTES(8))), LOWER(HEX(RANDOM_BYTES(8))),
  CASE WHEN EXISTS (SELECT 1 FROM heads WHERE clock > 0) OR EXISTS (SELECT 1 FROM inboxes)
    OR EXISTS (SELECT 1 FROM goose_db_version WHERE version_id = 1 AND tstamp < NOW() - INTERVAL 1 MINUTE)
  THEN 0 ELSE TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) END;

CREATE TABLE IF NOT EXISTS outbox_marks (
  id       BIGINT NOT NULL PRIMARY KEY,
  position BIGINT NOT NULL
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

INSERT IGNORE INTO outbox_marks (id, position) VALUES (1, 0);

CREATE TABLE IF NOT EXISTS confirmed_blocks (
  block BIGINT          NOT NULL PRIMARY KEY,
  bits  VARBINARY(1024) NOT NULL
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS group_states (
  name     VARCHAR(255) NOT NULL PRIMARY KEY,
  start_at BIGINT       NOT NULL,
  broker   VARCHAR(255) NOT NULL,
  offsets  MEDIUMTEXT   NOT NULL,
  renamed  TEXT         NOT NULL
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS arrivals (
  id         BIGINT NOT NULL PRIMARY KEY,
  stamped_at BIGINT NOT NULL,
  arrived_at BIGINT NOT NULL,
  KEY arrivals_by_stamp (stamped_at)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- Records relayed so far carry no outbox position, so the inbox cannot confirm them. The relay sends
-- again those that the outbox still holds.
UPDATE cursors SET remote = '', position = LEAST(position, COALESCE((SELECT MIN(position - size) FROM outbox_chunks), position))
WHERE name = 'relay';

-- Mentions keep their names, and a comment remembers all whom it has mentioned.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'comments' AND column_name = 'ever_mentioned'), 'DO 0', "
ALTER TABLE comments
  ADD COLUMN mention_names TEXT NOT NULL DEFAULT (''),
  ADD COLUMN ever_mentioned VARCHAR(400) NOT NULL DEFAULT ''
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd
UPDATE comments SET ever_mentioned = mentioned WHERE mentioned <> '' AND ever_mentioned = '';

-- A delete event removes what came before it, and only a deletion through the API is permanent.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'tombstones' AND column_name = 'permanent'), 'DO 0', "
ALTER TABLE tombstones
  ADD COLUMN permanent BOOLEAN NOT NULL DEFAULT 1,
  ADD COLUMN removed_through BIGINT NOT NULL DEFAULT 0
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd
SET @now = TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6));

-- Version 1 took another producer's delete event for a final deletion. Such a tombstone is known by its
-- entity, which is still there, or by a comment id that Tidings never gave. A site that has neither posts nor
-- comments is one that sends only events.
UPDATE tombstones SET permanent = 0, removed_through = @now
WHERE permanent = 1 AND CASE entity_type
  WHEN 1 THEN EXISTS (SELECT 1 FROM posts WHERE id = entity_id) OR NOT EXISTS (SELECT 1 FROM posts) AND (SELECT comment_id FROM heads) = 0
  WHEN 2 THEN EXISTS (SELECT 1 FROM comments WHERE id = entity_id AND deleted = 0) OR entity_id > (SELECT comment_id FROM heads)
  WHEN 3 THEN EXISTS (SELECT 1 FROM users WHERE id = entity_id)
  ELSE 0 END;

-- Version 1 trusted times in the future, which then overruled every later event.
UPDATE notices SET event_time = @now WHERE event_time > @now;
UPDATE notifications SET created_at = @now WHERE created_at > @now;
UPDATE notifications SET updated_at = @now WHERE updated_at > @now;

-- Actors and items can be put away, and brought back.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'notices' AND column_name = 'away'), 'DO 0', "
ALTER TABLE notices
  ADD COLUMN away BOOLEAN NOT NULL DEFAULT 0
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

-- The same for whole items.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'notifications' AND column_name = 'away'), 'DO 0', "
ALTER TABLE notifications
  ADD COLUMN away BOOLEAN NOT NULL DEFAULT 0
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

-- A post can be hidden.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'posts' AND column_name = 'hidden'), 'DO 0', "
ALTER TABLE posts
  ADD COLUMN hidden BOOLEAN NOT NULL DEFAULT 0
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

CREATE TABLE IF NOT EXISTS blocks (
  user_id    BIGINT NOT NULL,
  blocked_id BIGINT NOT NULL,
  created_at BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, blocked_id),
  KEY blocks_by_blocked (blocked_id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- A declared type's delivery keeps its event's data.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'notices' AND column_name = 'data'), 'DO 0', "
ALTER TABLE notices
  ADD COLUMN data TEXT NOT NULL DEFAULT ('')
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

-- Preferences go by the names of types and channels, where they were one bit for each type.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'inboxes' AND column_name = 'preferences'), 'DO 0', "
ALTER TABLE inboxes
  ADD COLUMN preferences TEXT NOT NULL DEFAULT (''),
  MODIFY COLUMN tallies VARBINARY(4000) NULL
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd
-- +goose StatementBegin
SET @old = EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'inboxes' AND column_name = 'inbox_off');
SET @copy = IF(@old, "UPDATE inboxes SET preferences = CONCAT(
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
) WHERE inbox_off <> 0 OR webhook_off <> 0", 'DO 0');
PREPARE step FROM @copy; EXECUTE step;
SET @alter = IF(@old, 'ALTER TABLE inboxes DROP COLUMN inbox_off, DROP COLUMN webhook_off', 'DO 0');
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

CREATE TABLE IF NOT EXISTS notification_types (
  number      TINYINT     NOT NULL PRIMARY KEY,
  name        VARCHAR(40) NOT NULL,
  declared_at BIGINT      NOT NULL DEFAULT 0
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

INSERT IGNORE INTO notification_types (number, name)
VALUES (0, 'reply'), (1, 'mention'), (2, 'comment'), (3, 'like'), (4, 'follow'), (5, 'post'), (6, 'announcement');

-- Comments can be held for review, hidden and reported.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'comments' AND column_name = 'state'), 'DO 0', "
ALTER TABLE comments
  ADD COLUMN state TINYINT NOT NULL DEFAULT 0,
  ADD COLUMN unannounced BOOLEAN NOT NULL DEFAULT 0,
  ADD COLUMN listed_for BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN held_reply_count BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN report_count BIGINT NOT NULL DEFAULT 0,
  ADD KEY comments_by_listing (post_id, root_id, listed_for, id),
  ADD KEY comments_by_likes (post_id, root_id, listed_for, like_count DESC, id),
  ADD KEY comments_by_state_time (post_id, deleted, state, created_at),
  ADD KEY comments_by_author_audience (author_id, audience, state, id),
  ADD KEY comments_by_state (state, id),
  ADD KEY comments_by_post (post_id, state, id),
  DROP KEY comments_by_time,
  DROP KEY comments_by_audience
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

CREATE TABLE IF NOT EXISTS reports (
  comment_id BIGINT       NOT NULL,
  user_id    BIGINT       NOT NULL,
  reason     VARCHAR(500) NOT NULL DEFAULT '',
  created_at BIGINT       NOT NULL DEFAULT 0,
  PRIMARY KEY (comment_id, user_id),
  KEY reports_by_user (user_id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- A post holds the ids of its pinned comments.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'posts' AND column_name = 'pinned'), 'DO 0', "
ALTER TABLE posts
  ADD COLUMN pinned VARCHAR(200) NOT NULL DEFAULT ''
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

-- Whoever has a comment already counts as approved.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'users' AND column_name = 'approved'), 'DO 0', "
ALTER TABLE users
  ADD COLUMN approved BOOLEAN NOT NULL DEFAULT 0
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd
INSERT INTO users (id, approved) SELECT DISTINCT author_id, 1 FROM comments
WHERE author_id <> 0 AND author_id NOT IN (SELECT entity_id FROM tombstones WHERE entity_type = 3 AND permanent = 1)
ON DUPLICATE KEY UPDATE approved = 1;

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
INSERT IGNORE INTO notices (actor_id, user_id, kind, subject_id, notification_id, seq, active, event_time)
SELECT n.actor_id, n.user_id, n.kind + 32, n.subject_id, 0, 0, 0, n.event_time FROM notices n
WHERE n.kind = 2 AND NOT EXISTS (SELECT 1 FROM likes l
    WHERE l.entity_type = 2 AND l.entity_id = n.subject_id AND l.user_id = n.actor_id AND l.created_at = n.event_time)
  OR n.kind IN (4, 6) AND NOT EXISTS (SELECT 1 FROM comments c
    WHERE c.id = n.subject_id AND n.event_time IN (c.created_at, c.edited_at));

-- A sweep that version 1 left waiting looks for a deleted comment's items under their former kinds.
INSERT IGNORE INTO jobs (queue, order_key, origin, payload, state, attempts, run_at, owner, last_error, created_at)
SELECT 'sweep', CONCAT('recheck/upgrade-', t.entity_id), CONCAT('recheck/upgrade-', t.entity_id),
  CONCAT('{"task":"recheck","progress":{"Entity":{"EntityType":5,"EntityID":"', t.entity_id, '"}}}'), 0, 0, 0, '', '', @now
FROM tombstones t
WHERE t.entity_type = 5 AND EXISTS (SELECT 1 FROM notifications n WHERE n.kind IN (34, 36) AND n.subject_id = t.entity_id AND n.hidden = 0);

-- A post counts its top-level comments.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'posts' AND column_name = 'top_level_count'), 'DO 0', "
ALTER TABLE posts
  ADD COLUMN top_level_count BIGINT NOT NULL DEFAULT 0
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd
UPDATE posts SET top_level_count = (SELECT COUNT(*) FROM comments WHERE post_id = posts.id AND root_id = 0) WHERE comment_count > 0;

-- Likes are listed newest first.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.statistics WHERE table_schema = DATABASE() AND index_name = 'likes_by_time'), 'DO 0', "
ALTER TABLE likes
  ADD KEY likes_by_time (entity_type, entity_id, created_at, user_id)
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

-- A user or a post may come from a lookup. Their long columns become TEXT, because MySQL copies the whole
-- declared length of a VARCHAR for each row that it writes.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'users' AND column_name = 'looked_up'), 'DO 0', "
ALTER TABLE users
  ADD COLUMN looked_up BOOLEAN NOT NULL DEFAULT 0,
  ADD COLUMN suspended_by_put BOOLEAN NOT NULL DEFAULT 0,
  MODIFY COLUMN avatar_url TEXT NOT NULL DEFAULT (''),
  MODIFY COLUMN audiences TEXT NOT NULL DEFAULT ('')
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

-- The same for posts.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'posts' AND column_name = 'looked_up'), 'DO 0', "
ALTER TABLE posts
  ADD COLUMN looked_up BOOLEAN NOT NULL DEFAULT 0,
  ADD COLUMN locked_by_put BOOLEAN NOT NULL DEFAULT 0,
  ADD COLUMN hidden_by_put BOOLEAN NOT NULL DEFAULT 0,
  MODIFY COLUMN url TEXT NOT NULL DEFAULT ('')
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

CREATE TABLE IF NOT EXISTS lookups (
  entity_type  TINYINT       NOT NULL,
  entity_id    BIGINT        NOT NULL,
  pending      BOOLEAN       NOT NULL DEFAULT 0,
  requested_at BIGINT        NOT NULL DEFAULT 0,
  excerpt      VARCHAR(1000) NOT NULL DEFAULT '',
  PRIMARY KEY (entity_type, entity_id),
  KEY lookups_by_request (pending, requested_at)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- A user can be reached by mail.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'users' AND column_name = 'email'), 'DO 0', "
ALTER TABLE users
  ADD COLUMN email VARCHAR(254) NOT NULL DEFAULT '',
  ADD COLUMN time_zone VARCHAR(64) NOT NULL DEFAULT '',
  ADD COLUMN email_refused BOOLEAN NOT NULL DEFAULT 0
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

-- An inbox says when its user may be reached, and whether a digest is collecting items.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'inboxes' AND column_name = 'digest'), 'DO 0', "
ALTER TABLE inboxes
  ADD COLUMN digest VARCHAR(10) NOT NULL DEFAULT '',
  ADD COLUMN quiet_from SMALLINT NOT NULL DEFAULT 0,
  ADD COLUMN quiet_to SMALLINT NOT NULL DEFAULT 0,
  ADD COLUMN digest_since BIGINT NOT NULL DEFAULT 0
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

CREATE TABLE IF NOT EXISTS push_subscriptions (
  user_id     BIGINT        NOT NULL,
  id          BIGINT        NOT NULL,
  endpoint    VARCHAR(2000) NOT NULL DEFAULT '',
  public_key  VARCHAR(100)  NOT NULL DEFAULT '',
  auth_secret VARCHAR(30)   NOT NULL DEFAULT '',
  renewed_at  BIGINT        NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, id),
  UNIQUE KEY push_subscriptions_by_id (id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- Each queue keeps its latest error. It starts with that of its newest job that is retrying or dead.
CREATE TABLE IF NOT EXISTS queue_errors (
  queue     VARCHAR(255) NOT NULL PRIMARY KEY,
  message   TEXT         NOT NULL,
  failed_at BIGINT       NOT NULL
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

INSERT IGNORE INTO queue_errors (queue, message, failed_at)
SELECT queue, last_error, 0 FROM jobs WHERE id IN (SELECT id FROM (SELECT MAX(id) AS id FROM jobs WHERE state IN (2, 3) GROUP BY queue) AS newest);

-- An announcement says whom it is for.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'announcements' AND column_name = 'audience'), 'DO 0', "
ALTER TABLE announcements
  ADD COLUMN audience VARCHAR(16) NOT NULL DEFAULT '',
  ADD COLUMN unregistered_count BIGINT NOT NULL DEFAULT 0
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

-- Each commit records what it changed, for the processes' caches.
CREATE TABLE IF NOT EXISTS change_logs (
  id       BIGINT NOT NULL PRIMARY KEY,
  position BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

INSERT IGNORE INTO change_logs (id) VALUES (1), (2), (3);

CREATE TABLE IF NOT EXISTS changes (
  log_id   BIGINT NOT NULL,
  position BIGINT NOT NULL,
  nonce    BIGINT NOT NULL,
  scopes   BLOB   NOT NULL,
  PRIMARY KEY (log_id, position)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- A log is never empty, so a cache can always name the entry that it has reached.
INSERT IGNORE INTO changes (log_id, position, nonce, scopes) VALUES (0, 0, 0, ''), (1, 0, 0, ''), (2, 0, 0, ''), (3, 0, 0, '');

-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'heads' AND column_name = 'change_position'), 'DO 0', "
ALTER TABLE heads
  ADD COLUMN change_position BIGINT NOT NULL DEFAULT 0
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd

-- A version 1 dump that is loaded over this version replaces the head, and leaves the log.
UPDATE heads SET change_position = (SELECT MAX(position) FROM changes WHERE log_id = 0);
