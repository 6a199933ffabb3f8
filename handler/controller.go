package handler

import (
	"context"
	"net/http"

	"tidings/model"
	"tidings/service"
)

// Most routes differ only in the service method that they call. Each function here makes a
// controller of a method with one shape of arguments.

func plain[Out any](method func(context.Context, service.Caller) (Out, error)) controller {
	return func(r *request) (any, error) { return method(r.ctx, r.caller) }
}

func byID[Out any](method func(context.Context, service.Caller, model.ID) (Out, error)) controller {
	return func(r *request) (any, error) { return method(r.ctx, r.caller, r.id) }
}

func removal(method func(context.Context, service.Caller, model.ID) error) controller {
	return func(r *request) (any, error) { return nil, method(r.ctx, r.caller, r.id) }
}

// toggle turns something on with PUT, and off with DELETE.
func toggle[Out any](method func(context.Context, service.Caller, model.ID, bool) (Out, error)) controller {
	return func(r *request) (any, error) {
		return method(r.ctx, r.caller, r.id, r.Request.Method == http.MethodPut)
	}
}

func byIDWithBody[In, Out any](method func(context.Context, service.Caller, model.ID, In) (Out, error)) controller {
	return func(r *request) (any, error) {
		var in In
		if err := r.bind(&in); err != nil {
			return nil, err
		}
		return method(r.ctx, r.caller, r.id, in)
	}
}

func withBody[In, Out any](method func(context.Context, service.Caller, In) (Out, error)) controller {
	return byIDWithBody(withoutID(method))
}

type listMethod[Out any] = func(context.Context, service.Caller, model.ID, service.Paging) (Out, error)

func listByID[Out any](method listMethod[Out]) controller { return paged((*request).paging, method) }

// numberedListByID is listByID for a list that also takes a page number.
func numberedListByID[Out any](method listMethod[Out]) controller {
	return paged((*request).numberedPaging, method)
}

func paged[Out any](readPaging func(*request) (service.Paging, error), method listMethod[Out]) controller {
	return func(r *request) (any, error) {
		paging, err := readPaging(r)
		if err != nil {
			return nil, err
		}
		return method(r.ctx, r.caller, r.id, paging)
	}
}

func list[Out any](method func(context.Context, service.Caller, service.Paging) (Out, error)) controller {
	return listByID(withoutID(method))
}

func withoutID[In, Out any](method func(context.Context, service.Caller, In) (Out, error)) func(context.Context, service.Caller, model.ID, In) (Out, error) {
	return func(ctx context.Context, caller service.Caller, _ model.ID, in In) (Out, error) {
		return method(ctx, caller, in)
	}
}

func byIDs[Out any](method func(context.Context, service.Caller, []model.ID) (Out, error)) controller {
	return func(r *request) (any, error) {
		if _, given := r.GetQuery("ids"); !given {
			return nil, invalidParameter("ids", "given, as in ids=1,2")
		}
		ids, err := parseAll(r.values("ids"), model.ParseID)
		if err != nil {
			return nil, err
		}
		return method(r.ctx, r.caller, ids)
	}
}

func parseAll[T any](values []string, parse func(string) (T, error)) (parsed []T, err error) {
	parsed = make([]T, len(values))
	for i, value := range values {
		if parsed[i], err = parse(value); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}
