package app

import (
	"time"

	"tidings/configs"
	"tidings/handler/token"
	"tidings/model"
)

// Token signs a token for a user, as the forum would.
func Token(cfg configs.Config, userID string, life time.Duration) (string, error) {
	user, err := model.ParseID(userID)
	if err != nil {
		return "", err
	}
	if len(cfg.JWTSecret) == 0 {
		// A secret generated in the wrong folder would sign tokens that the server refuses.
		if err := requireDatabaseOrNamedDir(cfg); err != nil {
			return "", err
		}
		if err := cfg.EnsureSecrets(); err != nil {
			return "", err
		}
	}
	return token.NewKeys(cfg.JWTSecret).Sign(user, token.API, time.Now().Add(life))
}
