package handler

import (
	"net/url"
	"time"

	"tidings/handler/token"
	"tidings/model"
)

// Mail is kept for years, and a notification may stay on a screen for weeks.
const (
	unsubscribeLife = 5 * 365 * 24 * time.Hour
	markReadLife    = 30 * 24 * time.Hour
)

// Links makes the signed links that go out in mail and pushes. Each does one thing for one user, with no sign-in.
type Links struct {
	// PublicURL is where users reach the Handler.
	PublicURL string
	Keys      token.Keys
}

// Unsubscribe returns the link that stops a user's mail. The user 0 gets a link that stops nobody's.
func (l Links) Unsubscribe(user model.ID, lang string) (string, error) {
	query := url.Values{"lang": {lang}}
	if user != 0 {
		signed, err := l.Keys.Sign(user, token.Unsubscribe, time.Now().Add(unsubscribeLife))
		if err != nil {
			return "", err
		}
		query.Set("token", signed)
	}
	return l.PublicURL + "/unsubscribe?" + query.Encode(), nil
}

// MarkRead returns the link that marks an item read.
func (l Links) MarkRead(item model.NotificationKey) (string, error) {
	id := item.ID.String()
	signed, err := l.Keys.Sign(item.UserID, token.MarkRead(id), time.Now().Add(markReadLife))
	return l.PublicURL + Prefix + "/notifications/" + id + "/opened?token=" + signed, err
}
