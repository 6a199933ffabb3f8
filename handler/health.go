package handler

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"tidings/model"
)

const readinessTimeout = 2 * time.Second

func health(*request) (any, error) { return map[string]string{"status": "ok"}, nil }

func (h *Handler) readiness(r *request) (any, error) {
	if h.isDraining() {
		return nil, errStopping
	}
	ctx, cancel := context.WithTimeout(r.ctx, readinessTimeout)
	defer cancel()
	if err := h.opts.Ready(ctx); err != nil {
		return nil, &model.Error{Kind: model.Unavailable, Code: "database_unavailable", Message: "the database is unavailable", Cause: err}
	}
	return health(r)
}

func (h *Handler) metrics() controller {
	scrape := promhttp.HandlerFor(h.opts.Metrics.Registry, promhttp.HandlerOpts{})
	return func(r *request) (any, error) {
		scrape.ServeHTTP(r.Writer, r.Request)
		return nil, nil
	}
}
