package redisstream

import (
	"strconv"
	"strings"

	"tidings/internal/broker"
)

// formatOutbox gives an entry's "outbox" field: "database:position", or "" for no position.
func formatOutbox(p broker.OutboxPosition) string {
	if p.Database == "" {
		return ""
	}
	return p.Database + ":" + strconv.FormatInt(p.Position, 10)
}

// parseOutbox returns the zero position for an entry without one, such as those of the first release.
func parseOutbox(field string) broker.OutboxPosition {
	database, number, _ := strings.Cut(field, ":")
	position, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return broker.OutboxPosition{}
	}
	return broker.OutboxPosition{Database: database, Position: position}
}
