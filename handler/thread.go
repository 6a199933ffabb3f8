package handler

import (
	"context"

	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

func thread(method func(context.Context, service.Caller, model.ID, forum.ThreadQuery) (forum.ThreadPage, error)) controller {
	return func(r *request) (_ any, err error) {
		var query forum.ThreadQuery
		if query.Paging, err = r.paging(); err != nil {
			return nil, err
		}
		order := r.DefaultQuery("order", "oldest")
		query.Newest = order == "newest"
		if !query.Newest && order != "oldest" {
			return nil, invalidParameter("order", "oldest or newest")
		}
		if query.Around, err = r.queryID("around"); err != nil {
			return nil, err
		}
		return method(r.ctx, r.caller, r.id, query)
	}
}
