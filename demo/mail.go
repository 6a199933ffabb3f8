package demo

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"tidings/configs"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service/channel"
	"tidings/service/channel/mail"
)

const (
	// mailDelay is far below the usual ten minutes, so that a visitor sees a mail come.
	mailDelay = 10 * time.Second
	// mailsKept is for each character.
	mailsKept = 20
)

// mailbox takes the place of a mail server. It keeps the digests that would be sent, and shows them.
type mailbox struct {
	cfg configs.Config

	mu sync.Mutex
	// digests holds each character's, newest first.
	digests map[int64][]channel.Digest
}

func newMailbox(cfg configs.Config) *mailbox {
	cfg.Mail.From = "The Riverbank <forum@riverbank.test>"
	return &mailbox{cfg: cfg, digests: map[int64][]channel.Digest{}}
}

func emailOf(p person) string { return fmt.Sprintf("character%d@riverbank.test", p.ID) }

// localeOf has each character's mail written in the language that the character writes in.
func localeOf(p person) string {
	if p.phrases == &chinese {
		return "zh-CN"
	}
	return "en"
}

func (m *mailbox) channels() []channel.Channel {
	return []channel.Channel{{Name: model.ChannelEmail, Style: channel.StyleDigest, Delay: mailDelay, SendDigest: m.keep}}
}

func (m *mailbox) keep(_ context.Context, d channel.Digest) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	owner := int64(d.Recipient.ID)
	all := append([]channel.Digest{d}, m.digests[owner]...)
	m.digests[owner] = all[:min(len(all), mailsKept)]
	return nil
}

// mailsOf writes the mails of the character in the path, with links to the address that the browser has used.
// If it fails, it has answered the request.
func (m *mailbox) mailsOf(w http.ResponseWriter, r *http.Request) (mails []mail.Mail, ok bool) {
	owner, ok := findPerson(w, r.PathValue("id"))
	if !ok {
		return nil, false
	}
	m.mu.Lock()
	digests := m.digests[owner.ID]
	m.mu.Unlock()

	cfg := m.cfg
	cfg.PublicURL, cfg.SiteURL = "http://"+r.Host, "http://"+r.Host
	writer, err := wiring.NewMailWriter(cfg)
	mails = make([]mail.Mail, len(digests))
	for i := 0; i < len(digests) && err == nil; i++ {
		mails[i], err = writer.Write(digests[i])
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
	return mails, err == nil
}

func (m *mailbox) serveList(w http.ResponseWriter, r *http.Request) {
	mails, ok := m.mailsOf(w, r)
	if !ok {
		return
	}
	list := []map[string]string{}
	for _, one := range mails {
		list = append(list, map[string]string{"id": one.ID, "to": one.To, "subject": one.Subject})
	}
	writeJSON(w, list)
}

// serveMail serves a mail's HTML, or its plain text for ?plain.
func (m *mailbox) serveMail(w http.ResponseWriter, r *http.Request) {
	mails, ok := m.mailsOf(w, r)
	if !ok {
		return
	}
	i := slices.IndexFunc(mails, func(one mail.Mail) bool { return one.ID == r.PathValue("mail") })
	if i < 0 {
		http.Error(w, "the demo no longer has this mail", http.StatusNotFound)
		return
	}
	kind, content := "text/html", mails[i].HTML
	if r.URL.Query().Has("plain") {
		kind, content = "text/plain", mails[i].Text
	}
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	_, _ = io.WriteString(w, content) // It fails only if the browser has left.
}
