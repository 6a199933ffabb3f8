package handler

import (
	"bytes"
	"encoding/json"

	"tidings/internal/userjson"
)

// fire takes one event or an array of them.
func (h *Handler) fire(r *request) (any, error) {
	body, err := r.body()
	if err != nil {
		return nil, err
	}
	events := make([]json.RawMessage, 1)
	if bytes.HasPrefix(body, []byte("[")) {
		err = userjson.Decode("body", body, &events)
	} else {
		err = userjson.Decode("body", body, &events[0])
	}
	if err != nil {
		return nil, err
	}
	return h.opts.Forum.FireJSON(r.ctx, r.caller, events)
}
