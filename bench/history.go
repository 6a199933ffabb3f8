package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"tidings/bench/direct"
	"tidings/bench/load"
	"tidings/internal/wait"
	"tidings/model"
)

// addHistory gives a running site its past. Tidings takes it through the API, and the baseline, for which
// that would take minutes, by SQL.
func (s *site) addHistory(ctx context.Context, history []load.Action) error {
	if s.isBaseline() {
		return s.addBaselineHistory(ctx, history)
	}
	generator, err := s.dial(ctx, 256, history)
	if err != nil {
		return err
	}
	if _, err := generator.Saturate(ctx, time.Hour, len(history)); err != nil {
		return err
	}
	if err := s.settle(ctx, history); err != nil || len(history) == 0 {
		return err
	}
	return s.verify(ctx, history)
}

const messageColumns = "messages (user_id, actor_id, type, entity_type, entity_id, post_id, comment_id, created_at)"

func (s *site) addBaselineHistory(ctx context.Context, history []load.Action) error {
	const (
		likes    = "likes (entity_id, user_id, created_at)"
		follows  = "follows (followee_id, follower_id, created_at)"
		comments = "comments (id, post_id, parent_id, author_id, content, created_at)"
	)
	tables := map[string][]string{}
	add := func(table, format string, values ...any) {
		tables[table] = append(tables[table], fmt.Sprintf(format, values...))
	}
	for i, a := range history {
		entity, comment := model.EntityPost.Of(model.ID(a.Post)), int64(0)
		switch a.Type {
		case model.TypeLike:
			add(likes, "%d,%d,1", a.Post, a.Actor)
		case model.TypeFollow:
			entity = model.EntityUser.Of(model.ID(a.Recipient))
			add(follows, "%d,%d,1", a.Recipient, a.Actor)
		default:
			var parent int64
			if a.Type == model.TypeReply {
				entity.EntityType, parent = model.EntityComment, a.Post
			}
			comment = s.forum.Posts + 1 + int64(i)
			add(comments, "%d,%d,%d,%d,'%s',1", comment, a.Post, parent, a.Actor, load.Content)
		}
		add(messageColumns, "%d,%d,%d,%d,%d,%d,%d,1", a.Recipient, a.Actor, a.Type.BuiltInNumber(), entity.EntityType, entity.EntityID, a.Post, comment)
	}
	for table, rows := range tables {
		if err := s.insert(ctx, table, int64(len(rows)), func(n int64) string { return rows[n-1] }); err != nil {
			return err
		}
	}
	_, err := s.db.ExecContext(ctx, direct.Recount)
	return err
}

// seedInboxes gives each user three unread items by SQL: a mention, a new post and a follower. It writes
// only the rows that reads use.
func (s *site) seedInboxes(ctx context.Context) error {
	f := s.forum
	items := []struct {
		as   model.Type
		kind model.SubjectKind
	}{{model.TypeMention, model.KindComment}, {model.TypePost, model.KindPost}, {model.TypeFollow, model.KindFollows}}
	perUser := int64(len(items))
	// The neighbours of a user have other posts and followers, far away.
	follower := func(user int64) int64 { return user*7919%f.Users + 1 }
	row := func(n int64) string {
		user, seq := (n-1)/perUser+1, (n-1)%perUser+1
		item, post := items[seq-1], (user*104_729+seq)%f.Posts+1
		entity, actor, comment := model.EntityPost.Of(model.ID(post)), f.Author(post), int64(0)
		switch item.kind {
		case model.KindComment:
			actor, comment = f.Commenter(post), post
		case model.KindFollows:
			entity, actor, post = model.EntityUser.Of(model.ID(user)), follower(user), 0
		default:
		}
		if item.kind.Grouped() && !s.isBaseline() {
			actor = 0
		}
		values := fmt.Sprintf("%d,%d,%d,%d,%d,%d,%d,1", user, actor, item.as.BuiltInNumber(), entity.EntityType, entity.EntityID, post, comment)
		if s.isBaseline() {
			return values
		}
		return values + fmt.Sprintf(",%d,%[1]d,%d,%d,1,1,1", seq, item.kind, entity.EntityID)
	}
	if s.isBaseline() {
		return s.insert(ctx, messageColumns, f.Users*perUser, row)
	}

	var tallies model.Tallies
	for _, item := range items {
		tallies.Set(item.as.BuiltInNumber(), model.Tally{Total: 1, Unread: 1, Unseen: 1})
	}
	return errors.Join(
		s.insert(ctx, "notifications (user_id, actor_id, type, entity_type, entity_id, post_id, comment_id, created_at,"+
			" id, seq, kind, subject_id, actor_count, latest, updated_at)", f.Users*perUser, row),
		s.insert(ctx, "notices (actor_id, user_id, kind, subject_id, notification_id, seq, active, event_time)", f.Users, func(user int64) string {
			return fmt.Sprintf("%d,%d,%d,%[2]d,%[4]d,%[4]d,1,1", follower(user), user, model.KindFollows, perUser)
		}),
		s.insert(ctx, "inboxes (user_id, seq, version, tallies)", f.Users, func(user int64) string {
			return fmt.Sprintf("%d,%d,1,x'%x'", user, perUser, string(tallies))
		}),
	)
}

// settle returns once the notifications of the actions among the requests have been stored. Tidings is asked
// as an operator would ask it, which works for any release.
func (s *site) settle(ctx context.Context, sent []load.Action) error {
	actions := 0
	for _, a := range sent {
		if a.Page == load.NoPage {
			actions++
		}
	}
	if actions == 0 {
		return nil
	}
	if s.isBaseline() {
		_, err := s.servers[0].Await(actions)
		return errors.Join(err, s.servers[0].Forget())
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for {
		response, err := get(ctx, "http://"+s.servers[0].Addr+"/api/v1/admin/status", s.spec.Config.ServiceKey[0])
		if err != nil {
			return err
		}
		var status struct{ Pending int64 }
		if err := errors.Join(json.NewDecoder(response.Body).Decode(&status), response.Body.Close()); err != nil || status.Pending == 0 {
			return err
		}
		wait.Pause(ctx, 20*time.Millisecond)
	}
}
