package forum

import (
	"context"

	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// Liker is a user who likes a post or a comment.
type Liker struct {
	Actor
	LikedAt model.Time `json:"likedAt"`
}

// Likers lists who likes a post or a comment, newest first.
func (s *Service) Likers(ctx context.Context, caller service.Caller, entity model.Entity, p service.Paging) (service.Page[Liker], error) {
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (page service.Page[Liker], err error) {
		if entity.EntityType == model.EntityPost {
			_, err = v.post(tx, entity.EntityID)
		} else {
			_, _, err = v.comment(tx, entity.EntityID)
		}
		if err != nil {
			return page, err
		}
		page, err = service.Paginate(p, []int64{service.End, service.End},
			func(after []int64, limit int) []*model.Like {
				return tx.NewestLikesOf(entity, model.Time(after[0]), model.ID(after[1]), limit)
			},
			func(like *model.Like) []int64 { return []int64{int64(like.CreatedAt), int64(like.UserID)} },
			func(likes []*model.Like) []Liker {
				for _, like := range likes {
					tx.Users.Preload(like.UserID)
				}
				return slicesx.Map(likes, func(like *model.Like) Liker { return Liker{actorOf(tx, like.UserID), like.CreatedAt} })
			},
		)
		page.Total = p.Total(func() int64 { return *findLikable(tx, entity).count })
		return page, err
	})
}
