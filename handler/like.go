package handler

import (
	"context"

	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

func (h *Handler) like(kind model.EntityType) controller {
	return toggle(func(ctx context.Context, caller service.Caller, id model.ID, liked bool) (forum.LikeState, error) {
		return h.opts.Forum.Like(ctx, caller, kind.Of(id), liked)
	})
}

func (h *Handler) likers(kind model.EntityType) controller {
	return numberedListByID(func(ctx context.Context, caller service.Caller, id model.ID, p service.Paging) (service.Page[forum.Liker], error) {
		return h.opts.Forum.Likers(ctx, caller, kind.Of(id), p)
	})
}
