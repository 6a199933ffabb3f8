package wiring

import (
	"io"
	"log/slog"

	"tidings/configs"
)

// NewLogger returns the structured logger that the settings ask for.
func NewLogger(cfg configs.Config, out io.Writer) (*slog.Logger, error) {
	var level slog.Level
	err := level.UnmarshalText([]byte(cfg.LogLevel))
	options := &slog.HandlerOptions{Level: level}
	if cfg.LogFormat == configs.LogFormatJSON {
		return slog.New(slog.NewJSONHandler(out, options)), err
	}
	return slog.New(slog.NewTextHandler(out, options)), err
}
