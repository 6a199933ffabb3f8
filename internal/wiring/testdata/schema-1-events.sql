-- Rows that schema version 1 stored and version 2 changes: preferences, another producer's comments, its
-- delete events on a registered post and user, and a time in the future. Never edit this file.
DELETE FROM heads;
INSERT INTO heads (id, position, clock, comment_id, announcement_id, user_count, epoch) VALUES
  (1, 8, 1798910759075095, 1, 0, 4, 789648219497056);
INSERT INTO tombstones (entity_type, entity_id) VALUES
  (1, 2),
  (1, 3),
  (3, 4);
INSERT INTO users (id, username, username_key, display_name, avatar_url, locale, audiences, suspended, follower_count, following_count, likes_received, created_at) VALUES
  (1, 'ann', 'ann', '', '', '', '', 0, 0, 0, 0, 1798910756595779),
  (2, 'bob', 'bob', '', '', '', '', 0, 0, 0, 0, 1798910756616742),
  (3, 'cat', 'cat', '', '', '', '', 0, 0, 0, 0, 1798910756637256),
  (4, 'dan', 'dan', '', '', '', '', 0, 0, 0, 0, 1798910756662087);
INSERT INTO posts (id, author_id, title, url, audience, locked, like_count, comment_count, watcher_count, last_comment_at, created_at) VALUES
  (1, 1, 'Kept', '', '', 0, 0, 1, 0, 1798910756805305, 1798910756682657),
  (2, 1, 'Restored', '', '', 0, 0, 0, 0, 0, 1798910756704374);
INSERT INTO comments (id, post_id, root_id, parent_id, author_id, reply_to_id, audience, content, mentioned, like_count, reply_count, deleted, created_at, edited_at) VALUES
  (1, 1, 0, 0, 2, 0, '', 'ours, @cat', '3', 0, 0, 0, 1798910756805305, 0);
INSERT INTO inboxes (user_id, seq, version, seen_through, tallies, inbox_off, webhook_off, has_muted) VALUES
  (1, 3, 4, 0, x'00000000000000000202020002020200000000000000000000000000', 0, 0, 0),
  (2, 1, 1, 0, x'00000000000000000202020000000000000000000000000000000000', 0, 0, 0),
  (3, 1, 1, 0, x'00000000020202000000000000000000000000000000000000000000', 16, 8, 0);
INSERT INTO notifications (user_id, id, kind, subject_id, type, seq, entity_type, entity_id, post_id, comment_id, actor_id, actor_count, latest, marked_read, dismissed, hidden, created_at, updated_at) VALUES
  (1, 2850178704830799622, 4, 1, 2, 1, 1, 1, 1, 1, 2, 1, 1, 0, 0, 0, 1798910756805305, 1798910756805305),
  (1, 2850178704830799623, 4, 1, 2, 2, 1, 1, 1, 1, 4, 0, 1, 0, 0, 1, 1798910757833784, 1798910757833784),
  (1, 2850178704830799624, 2, 50, 3, 3, 2, 50, 1, 50, 0, 1, 1, 0, 0, 0, 1798910757833802, 1798910757833802),
  (2, 1088671391234211339, 4, 1, 2, 1, 1, 1, 1, 1, 3, 1, 1, 0, 0, 0, 1798910759075070, 1798910759075070),
  (3, 3938850096065010960, 4, 1, 1, 1, 1, 1, 1, 1, 2, 1, 1, 0, 0, 0, 1798910756805305, 1798910756805305);
INSERT INTO notices (actor_id, user_id, kind, subject_id, notification_id, seq, active, event_time) VALUES
  (2, 1, 4, 1, 2850178704830799622, 1, 1, 1798910756805305),
  (2, 3, 4, 1, 3938850096065010960, 1, 1, 1798910756805305),
  (3, 1, 1, 1, 0, 0, 0, 253370764800000000),
  (3, 1, 2, 50, 2850178704830799624, 3, 1, 1798910757833802),
  (3, 2, 4, 1, 1088671391234211339, 1, 1, 1798910759075070);
