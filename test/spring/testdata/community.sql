-- A forum of the usual shape, on the day before its cut-over. Text is stored HTML-escaped.

CREATE TABLE user (
  id          INT PRIMARY KEY AUTO_INCREMENT,
  username    VARCHAR(50),
  password    VARCHAR(50) DEFAULT 'secret',
  status      INT DEFAULT 1,
  header_url  VARCHAR(200),
  create_time TIMESTAMP NULL DEFAULT '2024-01-01 00:00:00'
);

CREATE TABLE discuss_post (
  id          INT PRIMARY KEY AUTO_INCREMENT,
  user_id     VARCHAR(45),
  title       VARCHAR(100),
  status      INT DEFAULT 0 COMMENT '2 is deleted',
  create_time TIMESTAMP NULL
);

CREATE TABLE comment (
  id          INT PRIMARY KEY AUTO_INCREMENT,
  user_id     INT,
  entity_type INT COMMENT '1 is a post, and 2 a comment',
  entity_id   INT,
  target_id   INT DEFAULT 0,
  content     TEXT,
  status      INT DEFAULT 0,
  create_time TIMESTAMP NULL,
  KEY (entity_id)
);

CREATE TABLE message (
  id              INT PRIMARY KEY AUTO_INCREMENT,
  from_id         INT COMMENT '1 for a notification',
  to_id           INT,
  conversation_id VARCHAR(45),
  content         TEXT,
  status          INT COMMENT '0 is unread, 1 read and 2 deleted',
  create_time     TIMESTAMP NULL
);

SET time_zone = '+00:00';

INSERT INTO user (id, username, header_url) VALUES
  (1, 'SYSTEM', NULL), (111, 'lin', NULL), (112, '小明', NULL), (113, 'ada', '/avatars/113.png'), (114, 'bob', NULL);

INSERT INTO discuss_post (id, user_id, title, status, create_time) VALUES
  (237, '111', 'Tea &amp; coffee', 0, '2024-03-01 08:00:00'),
  (238, '112', '秋招&mdash;&mdash;面经', 0, '2024-03-02 08:00:00'),
  (239, '111', 'Taken down', 2, '2024-03-03 08:00:00');

INSERT INTO comment (id, user_id, entity_type, entity_id, target_id, content, status, create_time) VALUES
  (51, 112, 1, 237, 0, '我选&ldquo;龙井&rdquo;', 0, '2024-03-04 09:00:00'),
  (52, 111, 1, 238, 0, 'Was it &quot;hard&quot;?', 0, '2024-03-05 09:00:00'),
  (53, 113, 2, 52, 0, 'Only the part\nabout List&lt;T&gt;', 0, '2024-03-06 09:00:00'),
  (54, 114, 2, 52, 113, 'Same here', 0, '2024-03-06 10:00:00'),
  (55, 114, 1, 238, 0, 'Buy followers', 1, '2024-03-07 09:00:00');

INSERT INTO message (from_id, to_id, conversation_id, content, status, create_time) VALUES
  (1, 111, 'comment', '{&quot;entityType&quot;:1,&quot;entityId&quot;:237,&quot;postId&quot;:237,&quot;userId&quot;:112}', 1, '2024-03-04 09:00:01'),
  (1, 112, 'comment', '{&quot;entityType&quot;:1,&quot;entityId&quot;:238,&quot;postId&quot;:238,&quot;userId&quot;:111}', 1, '2024-03-05 09:00:00'),
  (1, 111, 'comment', '{&quot;entityType&quot;:2,&quot;entityId&quot;:52,&quot;postId&quot;:238,&quot;userId&quot;:113}', 0, '2024-03-06 09:00:00'),
  (1, 111, 'comment', '{&quot;entityType&quot;:2,&quot;entityId&quot;:52,&quot;postId&quot;:238,&quot;userId&quot;:114}', 2, '2024-03-06 10:00:00'),
  (1, 111, 'like', '{&quot;entityType&quot;:1,&quot;entityId&quot;:237,&quot;postId&quot;:237,&quot;userId&quot;:112}', 0, '2024-03-08 09:00:00'),
  (1, 111, 'like', '{&quot;entityType&quot;:1,&quot;entityId&quot;:237,&quot;postId&quot;:237,&quot;userId&quot;:113}', 0, '2024-03-08 10:00:00'),
  (1, 111, 'like', '{&quot;entityType&quot;:1,&quot;entityId&quot;:237,&quot;postId&quot;:237,&quot;userId&quot;:111}', 0, '2024-03-08 11:00:00'),
  (1, 111, 'like', '{&quot;entityType&quot;:1,&quot;entityId&quot;:239,&quot;postId&quot;:239,&quot;userId&quot;:114}', 0, '2024-03-08 12:00:00'),
  (1, 111, 'follow', '{&quot;entityType&quot;:3,&quot;entityId&quot;:111,&quot;userId&quot;:113}', 1, '2024-03-09 09:00:00'),
  (112, 111, '111_112', 'A private message, which is not JSON', 0, '2024-03-10 09:00:00');
