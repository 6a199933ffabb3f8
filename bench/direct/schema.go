package direct

import "tidings/model"

// Schema creates the baseline's tables. It has no counters, and only the indexes without which a
// thread or an inbox could not be listed.
const Schema = `
CREATE TABLE users (id BIGINT PRIMARY KEY, username VARCHAR(64) NOT NULL, username_key VARCHAR(255), created_at BIGINT NOT NULL);
CREATE TABLE posts (id BIGINT PRIMARY KEY, author_id BIGINT NOT NULL, title VARCHAR(500) NOT NULL, created_at BIGINT NOT NULL);
CREATE TABLE likes (entity_id BIGINT, user_id BIGINT, created_at BIGINT NOT NULL, PRIMARY KEY (entity_id, user_id));
CREATE TABLE follows (followee_id BIGINT, follower_id BIGINT, created_at BIGINT NOT NULL, PRIMARY KEY (followee_id, follower_id));
CREATE TABLE comments (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, post_id BIGINT NOT NULL, parent_id BIGINT NOT NULL DEFAULT 0,
  author_id BIGINT NOT NULL, content TEXT NOT NULL, created_at BIGINT NOT NULL, KEY (post_id)
);
CREATE TABLE messages (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, user_id BIGINT NOT NULL, actor_id BIGINT NOT NULL, type TINYINT NOT NULL,
  entity_type TINYINT NOT NULL, entity_id BIGINT NOT NULL, post_id BIGINT NOT NULL, comment_id BIGINT NOT NULL DEFAULT 0,
  is_read BOOLEAN NOT NULL DEFAULT 0, created_at BIGINT NOT NULL, KEY (user_id)
)`

// ReadSchema adds the counters and indexes that make reads quick. The scenarios of writes go without them,
// so that they do not slow the baseline there.
const ReadSchema = `
ALTER TABLE users ADD follower_count BIGINT NOT NULL DEFAULT 0, ADD seen_through BIGINT NOT NULL DEFAULT 0;
ALTER TABLE posts ADD like_count BIGINT NOT NULL DEFAULT 0, ADD comment_count BIGINT NOT NULL DEFAULT 0;
ALTER TABLE comments ADD reply_count BIGINT NOT NULL DEFAULT 0, DROP KEY post_id, ADD KEY (post_id, parent_id);
ALTER TABLE messages ADD KEY (user_id, type, is_read)`

// Recount sets the counters of ReadSchema, after rows have been added by SQL.
const Recount = `
UPDATE users JOIN (SELECT followee_id AS id, COUNT(*) AS n FROM follows GROUP BY 1) counted USING (id) SET follower_count = n;
UPDATE posts JOIN (SELECT entity_id AS id, COUNT(*) AS n FROM likes GROUP BY 1) counted USING (id) SET like_count = n;
UPDATE posts JOIN (SELECT post_id AS id, COUNT(*) AS n FROM comments GROUP BY 1) counted USING (id) SET comment_count = n;
UPDATE comments JOIN (SELECT parent_id AS id, COUNT(*) AS n FROM comments GROUP BY 1) counted USING (id) SET reply_count = n;
ANALYZE TABLE users, posts, comments, likes, follows, messages`

type user struct{ ID int64 }

type post struct{ ID, AuthorID int64 }

type like struct{ EntityID, UserID, CreatedAt int64 }

type follow struct{ FolloweeID, FollowerID, CreatedAt int64 }

type comment struct {
	ID, PostID, ParentID, AuthorID int64
	Content                        string
	CreatedAt                      int64
}

// message is the baseline's notification: one row for each event.
type message struct {
	ID, UserID, ActorID int64
	Type                model.TypeNumber
	EntityType          int
	EntityID, PostID    int64
	CommentID           int64
	CreatedAt           int64
}
