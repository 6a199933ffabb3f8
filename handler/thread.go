package handler

import (
	"context"

	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

var orders = map[string]forum.Order{"oldest": forum.OldestFirst, "newest": forum.NewestFirst, "top": forum.MostLikedFirst}

func thread[Out any](method func(context.Context, service.Caller, model.ID, forum.ThreadQuery) (Out, error)) controller {
	return func(r *request) (_ any, err error) {
		var query forum.ThreadQuery
		if query.Paging, err = r.numberedPaging(); err != nil {
			return nil, err
		}
		var known bool
		if query.Order, known = orders[r.DefaultQuery("order", "oldest")]; !known {
			return nil, invalidParameter("order", "oldest, newest or top")
		}
		if query.Around, err = r.queryID("around"); err != nil {
			return nil, err
		}
		return method(r.ctx, r.caller, r.id, query)
	}
}
