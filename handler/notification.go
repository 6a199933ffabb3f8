package handler

import (
	"tidings/internal/slicesx"
	"tidings/model"
	"tidings/service/inbox"
)

func (h *Handler) notifications(r *request) (any, error) {
	paging, err := r.numberedPaging()
	if err != nil {
		return nil, err
	}
	types := slicesx.Map(r.values("type"), func(name string) model.Type { return model.Type(name) })
	unread, err := r.queryBool("unread")
	if err != nil {
		return nil, err
	}
	postID, err := r.queryID("postId")
	if err != nil {
		return nil, err
	}
	return h.opts.Inbox.Notifications(r.ctx, r.caller, inbox.Filter{Types: types, Unread: unread != nil && *unread, PostID: postID}, paging)
}
