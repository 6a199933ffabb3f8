package handler

import (
	"context"

	"tidings/model"
	"tidings/service"
	"tidings/service/inbox"
)

// opened marks an item read, after a click on its push.
func (h *Handler) opened(r *request) (any, error) {
	// The service worker is the forum's, and the link is its whole credential, so any origin may call.
	r.Header("Access-Control-Allow-Origin", "*")
	_, err := h.opts.Inbox.MarkRead(r.ctx, r.caller, inbox.ReadInput{IDs: []model.ID{r.id}})
	return nil, err
}

// withBodyOnly is withBody for a method that has no result.
func withBodyOnly[In any](method func(context.Context, service.Caller, In) error) controller {
	return withBody(func(ctx context.Context, caller service.Caller, in In) (any, error) {
		return nil, method(ctx, caller, in)
	})
}
