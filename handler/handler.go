// Package handler is the HTTP API: Gin controllers that authenticate, bind, call one method of a
// service and reply. It holds no rules and no SQL.
package handler

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gin-contrib/cors"
	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"tidings/handler/token"
	"tidings/internal/metrics"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/inbox"
	"tidings/service/text"
	"tidings/service/upkeep"
	"tidings/service/upkeep/operate"
)

// Prefix is where the API lives.
const Prefix = "/api/v1"

// Options are what a Handler needs, and its settings.
type Options struct {
	Forum    *forum.Service
	Inbox    *inbox.Service
	Catalog  *text.Catalog
	Upkeep   *upkeep.Service
	Operator *operate.Operator
	Metrics  *metrics.Metrics
	Logger   *slog.Logger
	// Ready reports why the process cannot take requests, if it cannot.
	Ready func(ctx context.Context) error

	// API is false for a worker, which answers only for its health and metrics.
	API         bool
	JWTSecrets  []string
	ServiceKeys []string
	MetricsKey  string
	CORSOrigins []string
	PublicReads bool
	// WriteRate is the writes a second that one user may make, or 0 for any number.
	WriteRate  float64
	WriteBurst int
	// MaxConnections bounds the connections of a server that was given to Guard.
	MaxConnections int
}

// Handler serves HTTP.
type Handler struct {
	http.Handler
	*lifecycle
	opts        Options
	keys        token.Keys
	writes      *writeLimiter
	load        *loadLimiter
	outages     rate.Sometimes
	streamTimes streamTimes
}

var releaseMode = sync.OnceFunc(func() { gin.SetMode(gin.ReleaseMode) })

// New returns a Handler.
func New(opts Options) *Handler {
	releaseMode()
	engine := gin.New()
	h := &Handler{
		Handler: withMethodOverride(engine), opts: opts, keys: token.NewKeys(opts.JWTSecrets),
		writes: newWriteLimiter(opts.WriteRate, opts.WriteBurst), load: newLoadLimiter(opts.MaxConnections),
		outages: rate.Sometimes{Interval: time.Second}, lifecycle: newLifecycle(),
		streamTimes: streamTimes{heartbeat: 15 * time.Second, write: 10 * time.Second},
	}

	engine.HandleMethodNotAllowed, engine.RedirectTrailingSlash, engine.ForwardedByClientIP = true, false, false
	engine.Use(h.observe, gin.CustomRecoveryWithWriter(io.Discard, func(c *gin.Context, cause any) {
		h.fail(c, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
	}))
	engine.Use(h.crossOrigin(), h.untilStopped)
	engine.NoRoute(func(c *gin.Context) {
		h.fail(c, model.Errorf(model.NotFound, "route_not_found", "there is no such path: /docs lists them"))
	})
	engine.NoMethod(func(c *gin.Context) {
		h.fail(c, model.Errorf(model.MethodUnknown, "method_not_allowed", "this path takes %s", c.Writer.Header().Get("Allow")))
	})
	for _, route := range h.Routes() {
		engine.Handle(route.Method, route.Path, h.serve(route))
	}
	return h
}

// withMethodOverride lets a POST stand for a PATCH, which Java's HttpURLConnection cannot send.
func withMethodOverride(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.Header.Get("X-Http-Method-Override") == http.MethodPatch {
			r = r.Clone(r.Context())
			r.Method = http.MethodPatch
		}
		next.ServeHTTP(w, r)
	})
}

// observe records each request by its route. The URL is never logged: a stream's holds a token.
func (h *Handler) observe(c *gin.Context) {
	start := time.Now()
	c.Header("X-Content-Type-Options", "nosniff")
	c.Next()
	method, route, took := c.Request.Method, c.FullPath(), time.Since(start)
	if opened := c.GetTime(streamOpenedKey); !opened.IsZero() {
		took = opened.Sub(start) // The hours that a stream stays open are no latency.
	}
	if route == "" {
		method, route = "other", "other"
	}
	h.opts.Metrics.Requests.WithLabelValues(method, route, strconv.Itoa(c.Writer.Status())).Observe(took.Seconds())
	h.opts.Logger.LogAttrs(c.Request.Context(), slog.LevelDebug, "request",
		slog.String("method", method), slog.String("route", route), slog.Int("status", c.Writer.Status()), slog.Duration("took", took))
}

// crossOrigin opens the API to the frontend's origins. Pages and scripts set their own headers.
//
// Only a preflight from another origin is refused. Any other request is served without CORS headers:
// it carries no cookie of ours, and behind a proxy that rewrites Host it may be from our own pages.
func (h *Handler) crossOrigin() gin.HandlerFunc {
	listed := func(origin string) bool {
		return slices.ContainsFunc(h.opts.CORSOrigins, func(o string) bool { return o == "*" || strings.EqualFold(o, origin) })
	}
	allow := cors.New(cors.Config{
		AllowOriginFunc: listed,
		AllowMethods:    []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
		AllowHeaders:    []string{"Authorization", "Content-Type", "Idempotency-Key", "Last-Event-ID", "Cache-Control"},
		ExposeHeaders:   []string{"Retry-After"},
		MaxAge:          2 * time.Hour,
	})
	return func(c *gin.Context) {
		switch origin := c.GetHeader("Origin"); {
		case origin == "" || !strings.HasPrefix(c.Request.URL.Path, Prefix):
		case listed(origin):
			allow(c)
		case c.Request.Method == http.MethodOptions:
			h.fail(c, model.Errorf(model.Forbidden, "origin_not_allowed", "%.100q is not in TIDINGS_CORS_ORIGINS", origin))
		}
	}
}
