package flat

import (
	"fmt"
	"slices"
	"strings"

	"tidings/handler"
	"tidings/service"
)

// request is sent with the service key. Anywhere in it, {new} stands for an id that nothing has yet,
// and {made} for the id in the reply to the stop's first request.
type request struct {
	method, path, body, user, key string
}

func (r request) filled(name, value string) request {
	for _, field := range []*string{&r.path, &r.body, &r.user, &r.key} {
		*field = strings.ReplaceAll(*field, name, value)
	}
	return r
}

// Stop is a request that does the same work each time, and on a forum of any size.
type Stop struct {
	// Route is the method and the path, as in the route table.
	Route string

	request
	variant   string
	first     request
	restores  []string
	items     int
	delivered bool
}

// Name is the same at every size.
func (s Stop) Name() string {
	return strings.TrimSuffix(strings.Replace(s.Route, handler.Prefix, "", 1)+", "+s.variant, ", ")
}

// open returns a stop at a route outside the API's prefix.
func open(path string) Stop {
	return Stop{Route: "GET " + path, request: request{method: "GET", path: path}}
}

// at returns a stop at a route of the API, called as the forum.
func at(route string, id ...any) Stop {
	method, pattern, _ := strings.Cut(route, " ")
	path := handler.Prefix + strings.Replace(pattern, ":id", fmt.Sprint(id...), 1)
	return Stop{Route: method + " " + handler.Prefix + pattern, request: request{method: method, path: path}}
}

func (s Stop) named(variant string) Stop { s.variant = variant; return s }
func (s Stop) as(user any) Stop          { s.user = fmt.Sprint(user); return s }
func (s Stop) after(first Stop) Stop     { s.first = first.request; return s }
func (s Stop) expecting(items int) Stop  { s.items = items; return s }
func (s Stop) page() Stop                { return s.expecting(service.DefaultLimit) }
func (s Stop) idempotent() Stop          { s.key = "{new}"; return s }

// untilDelivered keeps the clock running until the event has reached the inboxes.
func (s Stop) untilDelivered() Stop { s.delivered = true; return s }

func (s Stop) query(format string, args ...any) Stop {
	s.path += "?" + fmt.Sprintf(format, args...)
	return s
}

func (s Stop) with(format string, args ...any) Stop {
	s.body = fmt.Sprintf(format, args...)
	return s
}

// restoring names a row, as "table WHERE condition", to be put back after each visit.
func (s Stop) restoring(format string, args ...any) Stop {
	s.restores = append(slices.Clip(s.restores), fmt.Sprintf(format, args...))
	return s
}

// deep starts a list after a sort key, by the cursor that paging that far would give.
func (s Stop) deep(key ...int64) Stop {
	return s.named("deep page").query("cursor=%s", service.CursorOf(key...))
}
