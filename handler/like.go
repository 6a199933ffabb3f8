package handler

import (
	"context"

	"tidings/model"
	"tidings/service"
)

func (h *Handler) like(kind model.EntityType) controller {
	return toggle(func(ctx context.Context, caller service.Caller, id model.ID, liked bool) (service.LikeState, error) {
		return h.service.Like(ctx, caller, kind.Of(id), liked)
	})
}
