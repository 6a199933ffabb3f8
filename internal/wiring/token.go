package wiring

import (
	"time"

	"tidings/configs"
	"tidings/handler/token"
	"tidings/model"
)

// Token signs a token with all of a user's rights, as the forum would.
func Token(cfg configs.Config, userID string, life time.Duration) (string, error) {
	keys, user, err := keysAndUser(cfg, userID)
	if err != nil {
		return "", err
	}
	return keys.Sign(user, token.API, time.Now().Add(life))
}

// InboxToken signs a token for the bell, with which the user cannot comment, like or follow.
func InboxToken(cfg configs.Config, userID string, life time.Duration) (string, error) {
	keys, user, err := keysAndUser(cfg, userID)
	if err != nil {
		return "", err
	}
	return keys.SignForInbox(user, time.Now().Add(life))
}

func keysAndUser(cfg configs.Config, userID string) (token.Keys, model.ID, error) {
	user, err := model.ParseID(userID)
	if err != nil {
		return token.Keys{}, 0, err
	}
	if len(cfg.JWTSecret) == 0 {
		// A secret generated in the wrong folder would sign tokens that the server refuses.
		if err := requireDatabaseOrNamedDir(cfg); err != nil {
			return token.Keys{}, 0, err
		}
		if err := cfg.EnsureSecrets(); err != nil {
			return token.Keys{}, 0, err
		}
	}
	return token.NewKeys(cfg.JWTSecret), user, nil
}
