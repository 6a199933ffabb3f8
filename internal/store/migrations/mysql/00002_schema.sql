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
  offsets  MEDIUMTEXT   NOT NULL
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_0900_bin;

-- Records relayed so far carry no outbox position, so the inbox cannot confirm them. The relay sends
-- again those that the outbox still holds.
UPDATE cursors SET remote = '', position = LEAST(position, COALESCE((SELECT MIN(position - size) FROM outbox_chunks), position))
WHERE name = 'relay';

-- Mentions keep their names, and a comment remembers all whom it has mentioned.
-- +goose StatementBegin
SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'comments' AND column_name = 'ever_mentioned'), 'DO 0', "
ALTER TABLE comments
  ADD COLUMN mention_names VARCHAR(5600) NOT NULL DEFAULT '',
  ADD COLUMN ever_mentioned VARCHAR(400) NOT NULL DEFAULT ''
");
PREPARE step FROM @alter; EXECUTE step;
-- +goose StatementEnd
UPDATE comments SET ever_mentioned = mentioned WHERE mentioned <> '' AND ever_mentioned = '';
