package forum

import (
	"cmp"
	"context"

	"tidings/event"
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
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
		err = setFollow(tx, key, following)
		return FollowState{following, followee.FollowerCount}, err
	})
}

// setFollow starts or ends a follow and fires its event, unless that is so already.
func setFollow(tx *store.Tx, key model.FollowKey, following bool) error {
	if following == (tx.Follows.Get(key) != nil) {
		return nil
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
	return fire(tx, topic, now, key.FollowerID, model.EntityUser.Of(key.FolloweeID), key.FolloweeID, nil)
}

// EndFollow has a blocked user unfollow whoever blocked them. It is a task because a block does not take the
// lock that actions take.
type EndFollow struct {
	model.BlockKey
}

// Spec implements task.Request.
func (*EndFollow) Spec() task.Spec { return task.Spec{Name: "end-follow", Kind: task.ChangesForum} }

// Step implements task.Task. It does nothing if the block has been lifted since.
func (e *EndFollow) Step(tx *store.Tx) (bool, error) {
	if tx.Blocks.Get(e.BlockKey) == nil || IsDeleted(tx, model.EntityUser.Of(e.UserID)) || IsDeleted(tx, model.EntityUser.Of(e.BlockedID)) {
		return true, nil // An erasure ends the user's follows by itself.
	}
	return true, setFollow(tx, model.FollowKey{FolloweeID: e.UserID, FollowerID: e.BlockedID}, false)
}

func countFollow(tx *store.Tx, key model.FollowKey, delta int64) {
	UserRow(tx, key.FolloweeID).FollowerCount += delta
	UserRow(tx, key.FollowerID).FollowingCount += delta
}

// FollowedUser is a user in a list of followers, or of those followed.
type FollowedUser struct {
	User
	FollowedAt model.Time `json:"followedAt"`
}

// followList is one side of a user's follows.
type followList struct {
	query func(tx *store.Tx, user model.ID, at model.Time, other model.ID, limit int) []*model.Follow
	other func(*model.Follow) model.ID
	count func(*model.User) int64
}

// Followers lists who follows a user, newest first.
func (s *Service) Followers(ctx context.Context, caller service.Caller, id model.ID, p service.Paging) (service.Page[FollowedUser], error) {
	return s.follows(ctx, caller, id, p, followList{
		query: (*store.Tx).Followers,
		other: func(f *model.Follow) model.ID { return f.FollowerID },
		count: func(u *model.User) int64 { return u.FollowerCount },
	})
}

// Following lists whom a user follows, newest first.
func (s *Service) Following(ctx context.Context, caller service.Caller, id model.ID, p service.Paging) (service.Page[FollowedUser], error) {
	return s.follows(ctx, caller, id, p, followList{
		query: (*store.Tx).Following,
		other: func(f *model.Follow) model.ID { return f.FolloweeID },
		count: func(u *model.User) int64 { return u.FollowingCount },
	})
}

func (s *Service) follows(ctx context.Context, caller service.Caller, id model.ID, p service.Paging, list followList) (service.Page[FollowedUser], error) {
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (service.Page[FollowedUser], error) {
		user, err := registered(tx, id)
		if err != nil {
			return service.Page[FollowedUser]{}, err
		}
		page, err := service.Paginate(p, []int64{service.End, service.End},
			func(after []int64, limit int) []*model.Follow {
				return list.query(tx, id, model.Time(after[0]), model.ID(after[1]), limit)
			},
			func(f *model.Follow) []int64 { return []int64{int64(f.CreatedAt), int64(list.other(f))} },
			func(follows []*model.Follow) []FollowedUser {
				shown := make([]FollowedUser, len(follows))
				for i, other := range v.showUsers(tx, slicesx.Map(follows, list.other)) {
					shown[i] = FollowedUser{other, follows[i].CreatedAt}
				}
				return shown
			},
		)
		page.Total = p.Total(func() int64 { return list.count(user) })
		return page, err
	})
}
