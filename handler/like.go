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
