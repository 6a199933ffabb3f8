package handler

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"tidings/internal/userjson"
	"tidings/model"
	"tidings/service"
)

const (
	maxBody           = 4 << 20
	maxIdempotencyKey = 255
	requestTimeout    = 10 * time.Second
)

// request is an HTTP request whose caller is known, and has access to the route.
type request struct {
	*gin.Context
	ctx    context.Context //nolint:containedctx // It is the request's own, with our timeout.
	caller service.Caller
	// expires is when the caller's token does. It is zero for the backend.
	expires time.Time
	// id is the path's, if it has one.
	id model.ID
	// content is the body, once it has arrived.
	content []byte
}

// controller returns the body of the reply.
type controller func(r *request) (any, error)

// serve puts every check that routes share in front of a controller.
func (h *Handler) serve(route Route) gin.HandlerFunc {
	return func(c *gin.Context) {
		r := &request{Context: c, ctx: c.Request.Context()}
		body, err := h.call(route, r)
		if err == nil && route.Status != 0 {
			err = h.reply(r, route.Status, body)
		}
		if err != nil {
			h.fail(c, err)
		}
	}
}

func (h *Handler) reply(r *request, status int, body any) error {
	content, err := encode(body)
	if err != nil {
		return err
	}
	// Only a read has a large reply, and only a read can still be refused.
	if r.Request.Method == http.MethodGet {
		release, err := h.load.holdBytes(r.caller, len(content))
		if err != nil {
			return err
		}
		defer release()
	}
	r.Header("Cache-Control", "no-store")
	r.Data(status, "application/json; charset=utf-8", content)
	return nil
}

func encode(body any) ([]byte, error) {
	if encoded, ok := body.(interface{ JSON() []byte }); ok { // A service.Encoded.
		return encoded.JSON(), nil
	}
	return json.Marshal(body)
}

func (h *Handler) call(route Route, r *request) (body any, err error) {
	if err := h.authorize(route.Access, r); err != nil {
		return nil, err
	}
	if err := r.readCommon(); err != nil {
		return nil, err
	}
	if route.Method != http.MethodGet && !r.caller.Backend {
		if err := h.writes.take(r); err != nil {
			return nil, err
		}
	}
	if route.Status != 0 && route.Access != Anyone {
		// The body comes first, so that a client who sends it slowly holds no place.
		forget, err := h.load.receive(r)
		if err != nil {
			return nil, err
		}
		defer forget()
		release, err := h.load.admit(r)
		if err != nil {
			return nil, err
		}
		defer release()
		ctx, cancel := context.WithTimeout(r.ctx, requestTimeout)
		defer cancel()
		r.ctx = ctx
	}
	return route.controller(r)
}

var errBodyTooLarge = model.Errorf(model.TooLarge, "body_too_large", "a request's body may be 4 MiB at most")

func (r *request) readCommon() (err error) {
	if r.Request.ContentLength > maxBody {
		return errBodyTooLarge
	}
	r.caller.Language, r.caller.AcceptLanguage = r.Query("lang"), r.GetHeader("Accept-Language")
	if r.caller.IdempotencyKey = r.GetHeader("Idempotency-Key"); len(r.caller.IdempotencyKey) > maxIdempotencyKey {
		return model.Errorf(model.Malformed, "invalid_header", "Idempotency-Key may be %d bytes at most", maxIdempotencyKey)
	}
	if id, ok := r.Params.Get("id"); ok {
		r.id, err = model.ParseID(id)
	}
	return err
}

func (r *request) body() ([]byte, error) {
	if !utf8.Valid(r.content) {
		return nil, userjson.Malformed("the body is not UTF-8")
	}
	return bytes.TrimSpace(bytes.TrimPrefix(r.content, []byte("\uFEFF"))), nil
}

func (r *request) bind(into any) error {
	body, err := r.body()
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(body, []byte("{")) {
		return userjson.Malformed("the body must be a JSON object")
	}
	return userjson.Decode("body", body, into)
}

func invalidParameter(name, expected string) error {
	return model.Errorf(model.Malformed, "invalid_parameter", "%s must be %s", name, expected)
}

// values returns a parameter's values, which may be repeated, separated by commas, or both.
func (r *request) values(name string) []string {
	return strings.FieldsFunc(strings.Join(r.QueryArray(name), ","), func(c rune) bool { return c == ',' })
}

// paging reads the parameters of a list that is paged by cursor alone.
func (r *request) paging() (service.Paging, error) {
	p, err := r.numberedPaging()
	if err == nil && p.Number != 0 {
		err = invalidParameter("page", "left out, since this list takes only a cursor")
	}
	return p, err
}

// numberedPaging reads the parameters of a list that takes a page number too.
func (r *request) numberedPaging() (p service.Paging, err error) {
	p = service.Paging{Cursor: r.Query("cursor"), Limit: service.DefaultLimit}
	if limit, given := r.GetQuery("limit"); given {
		if p.Limit, err = strconv.Atoi(limit); err != nil || p.Limit < 1 || p.Limit > service.MaxLimit {
			return p, invalidParameter("limit", "a number from 1 to "+strconv.Itoa(service.MaxLimit))
		}
	}
	if number, given := r.GetQuery("page"); given {
		last := service.MaxDepth / p.Limit
		if p.Number, err = strconv.Atoi(number); err != nil || p.Number < 1 || p.Number > last {
			return p, invalidParameter("page", fmt.Sprintf("a number from 1 to %d with this limit: use a cursor to go further", last))
		}
		if p.Cursor != "" {
			return p, invalidParameter("page", "left out when a cursor is given")
		}
	}
	return p, nil
}

// queryID reads a parameter that is an id. It is 0 if the parameter is not given.
func (r *request) queryID(name string) (model.ID, error) {
	value, given := r.GetQuery(name)
	if !given {
		return 0, nil
	}
	return model.ParseID(value)
}

// queryBool reads a parameter that is true or false. It is nil if the parameter is not given.
func (r *request) queryBool(name string) (*bool, error) {
	value, given := r.GetQuery(name)
	switch {
	case !given:
		return nil, nil
	case value != "true" && value != "false":
		return nil, invalidParameter(name, "true or false")
	default:
		return new(value == "true"), nil
	}
}
