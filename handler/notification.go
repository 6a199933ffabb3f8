package handler

import (
	"tidings/model"
	"tidings/service/inbox"
)

func (h *Handler) notifications(r *request) (any, error) {
	paging, err := r.paging()
	if err != nil {
		return nil, err
	}
	types, err := parseAll(r.values("type"), model.ParseType)
	if err != nil {
		return nil, err
	}
	unread := r.DefaultQuery("unread", "false")
	if unread != "true" && unread != "false" {
		return nil, invalidParameter("unread", "true or false")
	}
	return h.opts.Inbox.Notifications(r.ctx, r.caller, inbox.Filter{Types: types, Unread: unread == "true"}, paging)
}
