package handler

import (
	"context"

	"tidings/model"
	"tidings/service"
)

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
