package handler

import (
	"bytes"
	"context"
	"encoding/json"

	"tidings/model"
	"tidings/service"
)

func (h *Handler) like(kind model.EntityType) controller {
	return toggle(func(ctx context.Context, caller service.Caller, id model.ID, liked bool) (service.LikeState, error) {
		return h.service.Like(ctx, caller, kind.Of(id), liked)
	})
}

func thread(method func(context.Context, service.Caller, model.ID, service.ThreadQuery) (service.ThreadPage, error)) controller {
	return func(r *request) (_ any, err error) {
		var query service.ThreadQuery
		if query.Paging, err = r.paging(); err != nil {
			return nil, err
		}
		order := r.DefaultQuery("order", "oldest")
		if query.Newest = order == "newest"; !query.Newest && order != "oldest" {
			return nil, invalidParameter("order", "oldest or newest")
		}
		if around, given := r.GetQuery("around"); given {
			if query.Around, err = model.ParseID(around); err != nil {
				return nil, err
			}
		}
		return method(r.ctx, r.caller, r.id, query)
	}
}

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

// fire takes one event or an array of them.
func (h *Handler) fire(r *request) (any, error) {
	body, err := r.body()
	if err != nil {
		return nil, err
	}
	events := make([]json.RawMessage, 1)
	if bytes.HasPrefix(body, []byte("[")) {
		err = decode(body, &events)
	} else {
		err = decode(body, &events[0])
	}
	if err != nil {
		return nil, err
	}
	return h.service.FireJSON(r.ctx, r.caller, events)
}
