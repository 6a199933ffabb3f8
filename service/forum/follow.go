package forum

import (
	"cmp"
	"context"

	"tidings/event"
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// FollowState is where a follow or an unfollow leaves things.
type FollowState struct {
	Following     bool  `json:"following"`
	FollowerCount int64 `json:"followerCount"`
}

// ErrSelfFollow refuses a user who follows themselves.
var ErrSelfFollow = model.Errorf(model.Invalid, "self_follow", "users cannot follow themselves")

// Follow makes the caller follow a user, or no longer follow them. If that is so already, it changes
// nothing and fires nothing.
func (s *Service) Follow(ctx context.Context, caller service.Caller, id model.ID, following bool) (FollowState, error) {
	if id == caller.UserID {
		return FollowState{}, ErrSelfFollow
	}
	key := model.FollowKey{FolloweeID: id, FollowerID: caller.UserID}
	preload := func(tx *store.Tx) {
		tx.Users.Preload(id)
		tx.Follows.Preload(key)
		tx.Blocks.Preload(blockKey(id, caller.UserID))
	}
	return act(ctx, s, caller, preload, func(tx *store.Tx, v viewer) (FollowState, error) {
		followee, err := registered(tx, id)
		if err == nil && following {
			err = cmp.Or(v.checkNotSuspended(), v.checkNotBlocked(tx, id))
		}
		if err != nil {
			return FollowState{}, err
		}
		if following == (tx.Follows.Get(key) != nil) {
			return FollowState{following, followee.FollowerCount}, nil
		}

		now, topic := tx.Tick(), event.Follow
		if following {
			tx.Follows.Add(model.Follow{FollowKey: key, CreatedAt: now})
			countFollow(tx, key, +1)
		} else {
			topic = event.Unfollow
			tx.Follows.Delete(key)
			countFollow(tx, key, -1)
		}
		return FollowState{following, followee.FollowerCount}, fire(tx, topic, now, v.UserID, model.EntityUser.Of(id), id, nil)
	})
}

func countFollow(tx *store.Tx, key model.FollowKey, delta int64) {
	UserRow(tx, key.FolloweeID).FollowerCount += delta
	UserRow(tx, key.FollowerID).FollowingCount += delta
}

// Followers lists who follows a user, newest first.
func (s *Service) Followers(ctx context.Context, caller service.Caller, id model.ID, p service.Paging) (service.Page[User], error) {
	return s.follows(ctx, caller, id, p, (*store.Tx).Followers, func(f *model.Follow) model.ID { return f.FollowerID })
}

// Following lists whom a user follows, newest first.
func (s *Service) Following(ctx context.Context, caller service.Caller, id model.ID, p service.Paging) (service.Page[User], error) {
	return s.follows(ctx, caller, id, p, (*store.Tx).Following, func(f *model.Follow) model.ID { return f.FolloweeID })
}

type followQuery func(tx *store.Tx, user model.ID, at model.Time, other model.ID, limit int) []*model.Follow

func (s *Service) follows(ctx context.Context, caller service.Caller, id model.ID, p service.Paging, query followQuery, other func(*model.Follow) model.ID) (service.Page[User], error) {
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (service.Page[User], error) {
		if _, err := registered(tx, id); err != nil {
			return service.Page[User]{}, err
		}
		return service.Paginate(p, []int64{service.End, service.End},
			func(after []int64, limit int) []*model.Follow {
				return query(tx, id, model.Time(after[0]), model.ID(after[1]), limit)
			},
			func(f *model.Follow) []int64 { return []int64{int64(f.CreatedAt), int64(other(f))} },
			func(follows []*model.Follow) []User { return v.showUsers(tx, slicesx.Map(follows, other)) },
		)
	})
}
