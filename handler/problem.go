package handler

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"tidings/model"
)

// problem is an error as RFC 9457 writes it, with a stable code.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Code   string `json:"code"`
}

var statuses = map[model.ErrorKind]int{
	model.Internal:      http.StatusInternalServerError,
	model.Malformed:     http.StatusBadRequest,
	model.Invalid:       http.StatusUnprocessableEntity,
	model.Unauthorized:  http.StatusUnauthorized,
	model.Forbidden:     http.StatusForbidden,
	model.NotFound:      http.StatusNotFound,
	model.Conflict:      http.StatusConflict,
	model.Gone:          http.StatusGone,
	model.TooLarge:      http.StatusRequestEntityTooLarge,
	model.TooMany:       http.StatusTooManyRequests,
	model.Unavailable:   http.StatusServiceUnavailable,
	model.MethodUnknown: http.StatusMethodNotAllowed,
}

// fail is the one place where an error becomes a response. Its cause goes only to the log.
func (h *Handler) fail(c *gin.Context, err error) {
	known, ok := errors.AsType[*model.Error](err)
	if !ok {
		known = &model.Error{Code: "internal", Message: "something went wrong in Tidings: its log has the cause"}
		h.opts.Logger.Error("request failed", "method", c.Request.Method, "route", c.FullPath(), "error", err)
	}
	if known.Kind == model.Unavailable && c.Request.Context().Err() == nil {
		h.outages.Do(func() { h.opts.Logger.Warn("requests are being refused", "route", c.FullPath(), "error", err) })
	}
	if c.Abort(); c.Writer.Written() {
		return
	}

	header := c.Writer.Header()
	header.Set("Content-Type", "application/problem+json")
	header.Set("Cache-Control", "no-store")
	if known.Kind == model.Unauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	if (known.Kind == model.Unavailable || known.Kind == model.TooMany) && header.Get("Retry-After") == "" {
		header.Set("Retry-After", "1")
	}
	status := statuses[known.Kind]
	c.JSON(status, problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: known.Message, Code: known.Code})
}
