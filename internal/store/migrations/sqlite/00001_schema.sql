-- The same tables as on MySQL, with the same conventions, but for locks: SQLite has one writer.

-- +goose Up
CREATE TABLE heads (
  id              INTEGER NOT NULL PRIMARY KEY,
  position        INTEGER NOT NULL DEFAULT 0,
  clock           INTEGER NOT NULL DEFAULT 0,
  comment_id      INTEGER NOT NULL DEFAULT 0,
  announcement_id INTEGER NOT NULL DEFAULT 0,
  user_count      INTEGER NOT NULL DEFAULT 0,
  epoch           INTEGER NOT NULL DEFAULT 0
) STRICT;

INSERT INTO heads (id, epoch) VALUES (1, abs(random() % 1000000000000000));

CREATE TABLE outbox_chunks (
  position   INTEGER NOT NULL PRIMARY KEY,
  topic      TEXT    NOT NULL,
  size       INTEGER NOT NULL,
  records    BLOB    NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE outbox_topics (
  name TEXT NOT NULL PRIMARY KEY
) STRICT, WITHOUT ROWID;

CREATE TABLE cursors (
  name        TEXT    NOT NULL PRIMARY KEY,
  topics      TEXT    NOT NULL,
  position    INTEGER NOT NULL,
  owner       TEXT    NOT NULL,
  lease_until INTEGER NOT NULL,
  remote      TEXT    NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
  id         INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  queue      TEXT    NOT NULL,
  order_key  TEXT    NOT NULL,
  origin     TEXT    NOT NULL,
  payload    BLOB    NOT NULL,
  state      INTEGER NOT NULL,
  attempts   INTEGER NOT NULL,
  run_at     INTEGER NOT NULL,
  owner      TEXT    NOT NULL,
  last_error TEXT    NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX jobs_by_origin ON jobs (queue, origin);
CREATE INDEX jobs_by_state ON jobs (state, queue, owner, run_at, id);
CREATE INDEX jobs_by_key ON jobs (state, queue, order_key, id);

CREATE TABLE receipts (
  high       INTEGER NOT NULL,
  low        INTEGER NOT NULL,
  request    INTEGER NOT NULL DEFAULT 0,
  answer     TEXT    NOT NULL DEFAULT '',
  created_at INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (high, low)
) STRICT, WITHOUT ROWID;
CREATE INDEX receipts_by_age ON receipts (created_at);

CREATE TABLE tombstones (
  entity_type INTEGER NOT NULL,
  entity_id   INTEGER NOT NULL,
  PRIMARY KEY (entity_type, entity_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE users (
  id              INTEGER NOT NULL PRIMARY KEY,
  username        TEXT    NOT NULL DEFAULT '',
  username_key    TEXT,
  display_name    TEXT    NOT NULL DEFAULT '',
  avatar_url      TEXT    NOT NULL DEFAULT '',
  locale          TEXT    NOT NULL DEFAULT '',
  audiences       TEXT    NOT NULL DEFAULT '',
  suspended       INTEGER NOT NULL DEFAULT 0,
  follower_count  INTEGER NOT NULL DEFAULT 0,
  following_count INTEGER NOT NULL DEFAULT 0,
  likes_received  INTEGER NOT NULL DEFAULT 0,
  created_at      INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX users_by_name ON users (username_key);

CREATE TABLE posts (
  id              INTEGER NOT NULL PRIMARY KEY,
  author_id       INTEGER NOT NULL DEFAULT 0,
  title           TEXT    NOT NULL DEFAULT '',
  url             TEXT    NOT NULL DEFAULT '',
  audience        TEXT    NOT NULL DEFAULT '',
  locked          INTEGER NOT NULL DEFAULT 0,
  like_count      INTEGER NOT NULL DEFAULT 0,
  comment_count   INTEGER NOT NULL DEFAULT 0,
  watcher_count   INTEGER NOT NULL DEFAULT 0,
  last_comment_at INTEGER NOT NULL DEFAULT 0,
  created_at      INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX posts_by_author ON posts (author_id);

CREATE TABLE comments (
  id          INTEGER NOT NULL PRIMARY KEY,
  post_id     INTEGER NOT NULL DEFAULT 0,
  root_id     INTEGER NOT NULL DEFAULT 0,
  parent_id   INTEGER NOT NULL DEFAULT 0,
  author_id   INTEGER NOT NULL DEFAULT 0,
  reply_to_id INTEGER NOT NULL DEFAULT 0,
  audience    TEXT    NOT NULL DEFAULT '',
  content     TEXT    NOT NULL DEFAULT '',
  mentioned   TEXT    NOT NULL DEFAULT '',
  like_count  INTEGER NOT NULL DEFAULT 0,
  reply_count INTEGER NOT NULL DEFAULT 0,
  deleted     INTEGER NOT NULL DEFAULT 0,
  created_at  INTEGER NOT NULL DEFAULT 0,
  edited_at   INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX comments_by_thread ON comments (post_id, root_id, id);
CREATE INDEX comments_by_time ON comments (post_id, deleted, created_at);
CREATE INDEX comments_by_author ON comments (author_id, id);
CREATE INDEX comments_by_audience ON comments (author_id, audience, id);

CREATE TABLE likes (
  entity_type INTEGER NOT NULL,
  entity_id   INTEGER NOT NULL,
  user_id     INTEGER NOT NULL,
  created_at  INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (entity_type, entity_id, user_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX likes_by_user ON likes (user_id);

CREATE TABLE follows (
  followee_id INTEGER NOT NULL,
  follower_id INTEGER NOT NULL,
  created_at  INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (followee_id, follower_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX follows_by_followee ON follows (followee_id, created_at, follower_id);
CREATE INDEX follows_by_follower ON follows (follower_id, created_at, followee_id);

CREATE TABLE subscriptions (
  post_id INTEGER NOT NULL,
  user_id INTEGER NOT NULL,
  level   TEXT    NOT NULL DEFAULT '',
  since   INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (post_id, user_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX subscriptions_by_level ON subscriptions (post_id, level, user_id);
CREATE INDEX subscriptions_by_user ON subscriptions (user_id);

CREATE TABLE mutes (
  user_id    INTEGER NOT NULL,
  muted_id   INTEGER NOT NULL,
  created_at INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, muted_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX mutes_by_muted ON mutes (muted_id);

CREATE TABLE announcements (
  id           INTEGER NOT NULL PRIMARY KEY,
  title        TEXT    NOT NULL DEFAULT '',
  body         TEXT    NOT NULL DEFAULT '',
  url          TEXT    NOT NULL DEFAULT '',
  total_count  INTEGER NOT NULL DEFAULT 0,
  stored_count INTEGER NOT NULL DEFAULT 0,
  created_at   INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE inboxes (
  user_id      INTEGER NOT NULL PRIMARY KEY,
  seq          INTEGER NOT NULL DEFAULT 0,
  version      INTEGER NOT NULL DEFAULT 0,
  seen_through INTEGER NOT NULL DEFAULT 0,
  tallies      BLOB,
  inbox_off    INTEGER NOT NULL DEFAULT 0,
  webhook_off  INTEGER NOT NULL DEFAULT 0,
  has_muted    INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE notifications (
  user_id     INTEGER NOT NULL,
  id          INTEGER NOT NULL,
  kind        INTEGER NOT NULL DEFAULT 0,
  subject_id  INTEGER NOT NULL DEFAULT 0,
  type        INTEGER NOT NULL DEFAULT 0,
  seq         INTEGER NOT NULL DEFAULT 0,
  entity_type INTEGER NOT NULL DEFAULT 0,
  entity_id   INTEGER NOT NULL DEFAULT 0,
  post_id     INTEGER NOT NULL DEFAULT 0,
  comment_id  INTEGER NOT NULL DEFAULT 0,
  actor_id    INTEGER NOT NULL DEFAULT 0,
  actor_count INTEGER NOT NULL DEFAULT 0,
  latest      INTEGER NOT NULL DEFAULT 0,
  marked_read INTEGER NOT NULL DEFAULT 0,
  dismissed   INTEGER NOT NULL DEFAULT 0,
  hidden      INTEGER NOT NULL DEFAULT 0,
  created_at  INTEGER NOT NULL DEFAULT 0,
  updated_at  INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX notifications_by_seq ON notifications (user_id, hidden, marked_read, type, seq);
CREATE INDEX notifications_by_subject ON notifications (kind, subject_id, latest, user_id, id);
CREATE INDEX notifications_by_post ON notifications (post_id, user_id, id);

CREATE TABLE subtotals (
  user_id INTEGER NOT NULL,
  type    INTEGER NOT NULL,
  block   INTEGER NOT NULL,
  items   INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, type, block)
) STRICT, WITHOUT ROWID;

CREATE TABLE notices (
  actor_id        INTEGER NOT NULL,
  user_id         INTEGER NOT NULL,
  kind            INTEGER NOT NULL,
  subject_id      INTEGER NOT NULL,
  notification_id INTEGER NOT NULL DEFAULT 0,
  seq             INTEGER NOT NULL DEFAULT 0,
  active          INTEGER NOT NULL DEFAULT 0,
  event_time      INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (actor_id, user_id, kind, subject_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX notices_by_notification ON notices (user_id, notification_id, active, seq);
