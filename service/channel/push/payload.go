package push

import (
	"encoding/json"
	"fmt"

	"tidings/model"
	"tidings/service/inbox"
	"tidings/service/text"
)

// maxPayload is what fits in the 4,096 bytes that every push service takes, after encryption's overhead.
const maxPayload = 3993

// payload is what the service worker gets.
type payload struct {
	// ID is the notification's tag in the browser, so a grown item replaces its earlier push.
	ID    model.ID   `json:"id"`
	Seq   int64      `json:"seq"`
	Title string     `json:"title"`
	Body  string     `json:"body"`
	URL   model.Text `json:"url"`
	// ReadURL marks the item read. It needs no sign-in, which a service worker does not have.
	ReadURL string     `json:"readUrl"`
	Time    model.Time `json:"time"`
}

// encodePayload shortens the text until it fits. If the link alone is too long, a click opens the forum's front page.
func encodePayload(n inbox.Notification, readURL string) ([]byte, error) {
	p := payload{ID: n.ID, Seq: n.Seq, URL: n.URL, ReadURL: readURL, Time: n.UpdatedAt}
	for _, columns := range []int{400, 100} {
		p.Title, p.Body = text.Shorten(n.Text, columns), text.Shorten(string(n.Excerpt), columns)
		if encoded, err := json.Marshal(p); err != nil || len(encoded) <= maxPayload {
			return encoded, err
		}
	}
	p.Title, p.Body, p.URL = fmt.Sprintf("%.100s", p.Title), "", "" // Combining marks take no columns, however many they are.
	return json.Marshal(p)
}
