package app

import (
	"io"
	"log/slog"
	"runtime/debug"
	"time"

	"tidings/configs"
	"tidings/handler/token"
	"tidings/model"
)

// Version returns the version that Go recorded when it built the binary.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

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

// Token signs a token for a user, as the forum would.
func Token(cfg configs.Config, userID string, life time.Duration) (string, error) {
	user, err := model.ParseID(userID)
	if err != nil {
		return "", err
	}
	if err := cfg.EnsureSecrets(); err != nil {
		return "", err
	}
	return token.NewKeys(cfg.JWTSecret).Sign(user, token.API, time.Now().Add(life))
}
