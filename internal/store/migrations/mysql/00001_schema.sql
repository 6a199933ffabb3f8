-- Times are microseconds since 1970 in UTC. An id or a time of 0 means none.
-- In the tables of store.Tx, columns have defaults, so that an upsert can name only those that changed.
-- MySQL commits each CREATE by itself, so every statement is safe to run again after a crash.

-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS heads (
  id              BIGINT NOT NULL PRIMARY KEY,
  position        BIGINT NOT NULL DEFAULT 0,
  clock           BIGINT NOT NULL DEFAULT 0,
  comment_id      BIGINT NOT NULL DEFAULT 0,
  announcement_id BIGINT NOT NULL DEFAULT 0,
  user_count      BIGINT NOT NULL DEFAULT 0,
  epoch           BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

INSERT IGNORE INTO heads (id, epoch) VALUES (1, FLOOR(RAND() * 1e15));

CREATE TABLE IF NOT EXISTS locks (
  name VARCHAR(255) NOT NULL PRIMARY KEY
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

INSERT IGNORE INTO locks (name) VALUES ('delivery');

CREATE TABLE IF NOT EXISTS outbox_chunks (
  position   BIGINT       NOT NULL PRIMARY KEY,
  topic      VARCHAR(255) NOT NULL,
  size       BIGINT       NOT NULL,
  records    MEDIUMBLOB   NOT NULL,
  created_at BIGINT       NOT NULL
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS outbox_topics (
  name VARCHAR(255) NOT NULL PRIMARY KEY
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS cursors (
  name        VARCHAR(255) NOT NULL PRIMARY KEY,
  topics      TEXT         NOT NULL,
  position    BIGINT       NOT NULL,
  owner       VARCHAR(64)  NOT NULL,
  lease_until BIGINT       NOT NULL,
  remote      TEXT         NOT NULL
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS jobs (
  id         BIGINT       NOT NULL AUTO_INCREMENT PRIMARY KEY,
  queue      VARCHAR(255) NOT NULL,
  order_key  VARCHAR(255) NOT NULL,
  origin     VARCHAR(400) NOT NULL,
  payload    LONGBLOB     NOT NULL,
  state      TINYINT      NOT NULL,
  attempts   INT          NOT NULL,
  run_at     BIGINT       NOT NULL,
  owner      VARCHAR(64)  NOT NULL,
  last_error TEXT         NOT NULL,
  created_at BIGINT       NOT NULL,
  UNIQUE KEY jobs_by_origin (queue, origin),
  KEY jobs_by_state (state, queue, owner, run_at, id),
  KEY jobs_by_key (state, queue, order_key, id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS receipts (
  high       BIGINT     NOT NULL,
  low        BIGINT     NOT NULL,
  request    BIGINT     NOT NULL DEFAULT 0,
  answer     MEDIUMTEXT NOT NULL DEFAULT (''),
  created_at BIGINT     NOT NULL DEFAULT 0,
  PRIMARY KEY (high, low),
  KEY receipts_by_age (created_at)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS tombstones (
  entity_type TINYINT NOT NULL,
  entity_id   BIGINT  NOT NULL,
  PRIMARY KEY (entity_type, entity_id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS users (
  id              BIGINT        NOT NULL PRIMARY KEY,
  username        VARCHAR(64)   NOT NULL DEFAULT '',
  username_key    VARCHAR(255)  NULL,
  display_name    VARCHAR(100)  NOT NULL DEFAULT '',
  avatar_url      VARCHAR(2000) NOT NULL DEFAULT '',
  locale          VARCHAR(35)   NOT NULL DEFAULT '',
  audiences       VARCHAR(6500) NOT NULL DEFAULT '',
  suspended       BOOLEAN       NOT NULL DEFAULT 0,
  follower_count  BIGINT        NOT NULL DEFAULT 0,
  following_count BIGINT        NOT NULL DEFAULT 0,
  likes_received  BIGINT        NOT NULL DEFAULT 0,
  created_at      BIGINT        NOT NULL DEFAULT 0,
  UNIQUE KEY users_by_name (username_key)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS posts (
  id              BIGINT        NOT NULL PRIMARY KEY,
  author_id       BIGINT        NOT NULL DEFAULT 0,
  title           VARCHAR(500)  NOT NULL DEFAULT '',
  url             VARCHAR(2000) NOT NULL DEFAULT '',
  audience        VARCHAR(64)   NOT NULL DEFAULT '',
  locked          BOOLEAN       NOT NULL DEFAULT 0,
  like_count      BIGINT        NOT NULL DEFAULT 0,
  comment_count   BIGINT        NOT NULL DEFAULT 0,
  watcher_count   BIGINT        NOT NULL DEFAULT 0,
  last_comment_at BIGINT        NOT NULL DEFAULT 0,
  created_at      BIGINT        NOT NULL DEFAULT 0,
  KEY posts_by_author (author_id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS comments (
  id          BIGINT       NOT NULL PRIMARY KEY,
  post_id     BIGINT       NOT NULL DEFAULT 0,
  root_id     BIGINT       NOT NULL DEFAULT 0,
  parent_id   BIGINT       NOT NULL DEFAULT 0,
  author_id   BIGINT       NOT NULL DEFAULT 0,
  reply_to_id BIGINT       NOT NULL DEFAULT 0,
  audience    VARCHAR(64)  NOT NULL DEFAULT '',
  content     TEXT         NOT NULL DEFAULT (''),
  mentioned   VARCHAR(400) NOT NULL DEFAULT '',
  like_count  BIGINT       NOT NULL DEFAULT 0,
  reply_count BIGINT       NOT NULL DEFAULT 0,
  deleted     BOOLEAN      NOT NULL DEFAULT 0,
  created_at  BIGINT       NOT NULL DEFAULT 0,
  edited_at   BIGINT       NOT NULL DEFAULT 0,
  KEY comments_by_thread (post_id, root_id, id),
  KEY comments_by_time (post_id, deleted, created_at),
  KEY comments_by_author (author_id, id),
  KEY comments_by_audience (author_id, audience, id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS likes (
  entity_type TINYINT NOT NULL,
  entity_id   BIGINT  NOT NULL,
  user_id     BIGINT  NOT NULL,
  created_at  BIGINT  NOT NULL DEFAULT 0,
  PRIMARY KEY (entity_type, entity_id, user_id),
  KEY likes_by_user (user_id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS follows (
  followee_id BIGINT NOT NULL,
  follower_id BIGINT NOT NULL,
  created_at  BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (followee_id, follower_id),
  KEY follows_by_followee (followee_id, created_at, follower_id),
  KEY follows_by_follower (follower_id, created_at, followee_id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS subscriptions (
  post_id BIGINT     NOT NULL,
  user_id BIGINT     NOT NULL,
  level   VARCHAR(8) NOT NULL DEFAULT '',
  since   BIGINT     NOT NULL DEFAULT 0,
  PRIMARY KEY (post_id, user_id),
  KEY subscriptions_by_level (post_id, level, user_id),
  KEY subscriptions_by_user (user_id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS mutes (
  user_id    BIGINT NOT NULL,
  muted_id   BIGINT NOT NULL,
  created_at BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, muted_id),
  KEY mutes_by_muted (muted_id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS announcements (
  id           BIGINT        NOT NULL PRIMARY KEY,
  title        VARCHAR(500)  NOT NULL DEFAULT '',
  body         TEXT          NOT NULL DEFAULT (''),
  url          VARCHAR(2000) NOT NULL DEFAULT '',
  total_count  BIGINT        NOT NULL DEFAULT 0,
  stored_count BIGINT        NOT NULL DEFAULT 0,
  created_at   BIGINT        NOT NULL DEFAULT 0
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS inboxes (
  user_id      BIGINT          NOT NULL PRIMARY KEY,
  seq          BIGINT          NOT NULL DEFAULT 0,
  version      BIGINT          NOT NULL DEFAULT 0,
  seen_through BIGINT          NOT NULL DEFAULT 0,
  tallies      VARBINARY(1000) NULL,
  inbox_off    BIGINT          NOT NULL DEFAULT 0,
  webhook_off  BIGINT          NOT NULL DEFAULT 0,
  has_muted    BOOLEAN         NOT NULL DEFAULT 0
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS notifications (
  user_id     BIGINT  NOT NULL,
  id          BIGINT  NOT NULL,
  kind        TINYINT NOT NULL DEFAULT 0,
  subject_id  BIGINT  NOT NULL DEFAULT 0,
  type        TINYINT NOT NULL DEFAULT 0,
  seq         BIGINT  NOT NULL DEFAULT 0,
  entity_type TINYINT NOT NULL DEFAULT 0,
  entity_id   BIGINT  NOT NULL DEFAULT 0,
  post_id     BIGINT  NOT NULL DEFAULT 0,
  comment_id  BIGINT  NOT NULL DEFAULT 0,
  actor_id    BIGINT  NOT NULL DEFAULT 0,
  actor_count BIGINT  NOT NULL DEFAULT 0,
  latest      BOOLEAN NOT NULL DEFAULT 0,
  marked_read BOOLEAN NOT NULL DEFAULT 0,
  dismissed   BOOLEAN NOT NULL DEFAULT 0,
  hidden      BOOLEAN NOT NULL DEFAULT 0,
  created_at  BIGINT  NOT NULL DEFAULT 0,
  updated_at  BIGINT  NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, id),
  KEY notifications_by_seq (user_id, hidden, marked_read, type, seq),
  KEY notifications_by_subject (kind, subject_id, latest, user_id, id),
  KEY notifications_by_post (post_id, user_id, id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS subtotals (
  user_id BIGINT  NOT NULL,
  type    TINYINT NOT NULL,
  block   BIGINT  NOT NULL,
  items   BIGINT  NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, type, block)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS notices (
  actor_id        BIGINT  NOT NULL,
  user_id         BIGINT  NOT NULL,
  kind            TINYINT NOT NULL,
  subject_id      BIGINT  NOT NULL,
  notification_id BIGINT  NOT NULL DEFAULT 0,
  seq             BIGINT  NOT NULL DEFAULT 0,
  active          BOOLEAN NOT NULL DEFAULT 0,
  event_time      BIGINT  NOT NULL DEFAULT 0,
  PRIMARY KEY (actor_id, user_id, kind, subject_id),
  KEY notices_by_notification (user_id, notification_id, active, seq)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;
