package handler

import (
	"tidings/model"
	"tidings/service"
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
	return h.service.Notifications(r.ctx, r.caller, service.Filter{Types: types, Unread: unread == "true"}, paging)
}
