package handler

import "time"

// SetStreamTimes spares tests the real waits. Call it before the Handler serves.
func (h *Handler) SetStreamTimes(heartbeat, write time.Duration) {
	h.streamTimes = streamTimes{heartbeat: heartbeat, write: write}
}
