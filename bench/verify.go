package bench

import (
	"context"
	"errors"
	"fmt"

	"tidings/bench/load"
	"tidings/model"
)

var errMismatch = errors.New("what was stored is not what was sent")

// row is the identifying columns of a stored row, and rows counts how often each is expected.
type (
	row  [4]int64
	rows map[row]int
)

// verify checks that the database holds each action and its notification once, and no others.
func (s *site) verify(ctx context.Context, sent []load.Action) error {
	likes, follows, comments := rows{}, rows{}, rows{}
	for _, a := range sent {
		switch a.Type {
		case model.TypeLike:
			likes[row{a.Actor, a.Post}]++
		case model.TypeFollow:
			follows[row{a.Actor, a.Recipient}]++
		case model.TypeReply:
			comments[row{a.Actor, a.Post, a.Post}]++
		default:
			comments[row{a.Actor, a.Post, 0}]++
		}
	}
	return errors.Join(
		s.expect(ctx, "likes", "SELECT user_id, entity_id, 0, 0 FROM likes", likes),
		s.expect(ctx, "follows", "SELECT follower_id, followee_id, 0, 0 FROM follows", follows),
		s.expect(ctx, "comments", "SELECT author_id, post_id, parent_id, 0 FROM comments WHERE content = '"+load.Content+"'", comments),
		s.verifyNotifications(ctx, sent),
	)
}

// verifyNotifications checks who was told of each action. It leaves announcements out.
func (s *site) verifyNotifications(ctx context.Context, sent []load.Action) error {
	told := rows{}
	for _, a := range sent {
		told[row{a.Actor, a.Recipient, int64(a.Type.BuiltInNumber()), a.Post}]++
		if a.Type == model.TypeReply && !s.isBaseline() {
			told[row{a.Actor, s.forum.Author(a.Post), int64(model.TypeComment.BuiltInNumber()), a.Post}]++
		}
	}
	if s.isBaseline() {
		return s.expect(ctx, "notifications", "SELECT actor_id, user_id, type, post_id FROM messages", told)
	}
	actors := 0
	for _, count := range told {
		actors += count
	}
	items := fmt.Sprintf("notifications i WHERE i.hidden = 0 AND i.type <> %d", model.TypeAnnouncement.BuiltInNumber())
	return errors.Join(
		s.expect(ctx, "notifications", "SELECT n.actor_id, n.user_id, i.type, i.post_id FROM notices n, "+items+
			" AND i.user_id = n.user_id AND i.id = n.notification_id AND n.active = 1", told),
		s.expect(ctx, "the sum of actor counts", "SELECT COALESCE(SUM(actor_count), 0), 0, 0, 0 FROM "+items, rows{{int64(actors)}: 1}),
	)
}

// expect compares the query's rows, of four integers each, with want, which it uses up.
func (s *site) expect(ctx context.Context, what, query string, want rows) error {
	found, err := s.db.QueryContext(ctx, query)
	if err != nil {
		return fmt.Errorf("read %s: %w", what, err)
	}
	defer found.Close()
	for found.Next() {
		var r row
		if err := found.Scan(&r[0], &r[1], &r[2], &r[3]); err != nil {
			return fmt.Errorf("read %s: %w", what, err)
		}
		want[r]--
	}
	if err := found.Err(); err != nil {
		return fmt.Errorf("read %s: %w", what, err)
	}
	var missing, extra int
	var example row
	for r, count := range want {
		if count != 0 {
			missing, extra, example = missing+max(count, 0), extra+max(-count, 0), r
		}
	}
	if missing+extra > 0 {
		return fmt.Errorf("%w: %s: %d missing and %d extra, such as %v", errMismatch, what, missing, extra, example)
	}
	return nil
}
