package mail

import (
	"cmp"
	"errors"
	"fmt"
	netmail "net/mail"
	"net/url"
	"strings"
	"time"

	"tidings/configs"
	"tidings/internal/slicesx"
	"tidings/model"
	"tidings/service/channel"
	"tidings/service/inbox"
	"tidings/service/text"
)

const (
	subjectColumns = 150
	// excerptColumns has room for a comment's whole excerpt. An announcement's may be far longer.
	excerptColumns = 1000
)

// Mail is a digest in words.
type Mail struct {
	// ID is the Message-ID, without its angle brackets.
	ID             string
	From           *netmail.Address
	To             string
	Subject        string
	Text, HTML     string
	UnsubscribeURL string
}

// UnsubscribeURL returns the link with which a user stops their mail, on a page in a language.
type UnsubscribeURL func(user model.ID, lang string) (string, error)

// Writer turns digests into mails. It is safe for concurrent use.
type Writer struct {
	catalog        *text.Catalog
	locale         string
	from           *netmail.Address
	site           *url.URL
	siteName       string
	templates      templates
	unsubscribeURL UnsubscribeURL
}

// NewWriter returns a Writer. Its mails call the forum by the name in the sender's address, or else by its host.
func NewWriter(cfg configs.Config, catalog *text.Catalog, unsubscribeURL UnsubscribeURL) (w *Writer, err error) {
	w = &Writer{catalog: catalog, locale: cfg.Locale, unsubscribeURL: unsubscribeURL}
	if w.from, err = netmail.ParseAddress(cfg.Mail.From); err != nil {
		return nil, fmt.Errorf("TIDINGS_MAIL_FROM: %w", err)
	}
	if w.site, err = url.Parse(cfg.SiteURL); err != nil {
		return nil, fmt.Errorf("TIDINGS_SITE_URL: %w", err)
	}
	if w.templates, err = loadTemplates(cfg.Mail.TemplatesDir); err != nil {
		return nil, fmt.Errorf("TIDINGS_MAIL_TEMPLATES_DIR: %w", err)
	}
	w.siteName = cmp.Or(w.from.Name, w.site.Hostname())
	return w, nil
}

// Write returns the digest's mail, in its recipient's language.
func (w *Writer) Write(d channel.Digest) (Mail, error) {
	language := w.catalog.Language(string(d.Recipient.Locale), w.locale)
	v, err := w.viewOf(d, language)
	if err != nil {
		return Mail{}, err
	}
	plain, textErr := render(w.templates.text, v)
	html, htmlErr := render(w.templates.html, v)
	domain := w.from.Address[strings.LastIndex(w.from.Address, "@")+1:]
	return Mail{
		ID: "tidings." + d.ID + "@" + domain, From: w.from, To: d.Email,
		Subject: v.Subject, Text: plain, HTML: html, UnsubscribeURL: v.UnsubscribeURL,
	}, errors.Join(textErr, htmlErr)
}

// WriteTest returns a mail that says only that it is a test.
func (w *Writer) WriteTest(to string) (Mail, error) {
	now := model.Now()
	item := inbox.Notification{Text: w.catalog.Language(w.locale).Mail("test", w.siteName, 1), UpdatedAt: now}
	return w.Write(channel.Digest{ID: fmt.Sprint("test_", now), Email: to, TimeZone: time.UTC, Notifications: []inbox.Notification{item}})
}

func (w *Writer) viewOf(d channel.Digest, language *text.Language) (view, error) {
	count := int64(len(d.Notifications)) + d.More
	phrase := func(key string) string { return language.Mail(key, w.siteName, count) }
	unsubscribeURL, err := w.unsubscribeURL(d.Recipient.ID, language.Tag())
	v := view{
		Lang: language.Tag(), Site: w.siteName, SiteURL: w.site.String(), UnsubscribeURL: unsubscribeURL,
		Name:    string(cmp.Or(d.Recipient.DisplayName, d.Recipient.Username)),
		Subject: phrase("subject"), Heading: phrase("heading"), Visit: phrase("visit"), Reason: phrase("reason"), Unsubscribe: phrase("unsubscribe"),
		Items: slicesx.Map(d.Notifications, func(n inbox.Notification) viewItem {
			return viewItem{
				Type: n.Type, Text: oneLine(n.Text), Excerpt: text.Shorten(oneLine(string(n.Excerpt)), excerptColumns),
				URL: w.absolute(string(n.URL)), Time: n.UpdatedAt.Std().In(d.TimeZone),
			}
		}),
	}
	if count == 1 {
		v.Subject = text.Shorten(v.Items[0].Text, subjectColumns)
	}
	if d.More > 0 {
		v.More = language.Mail("more", w.siteName, d.More)
	}
	return v, err
}

// oneLine keeps a user's text from passing for lines of ours in the plain mail.
func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// absolute resolves a link as a page of the forum would. An item with no link leads to the forum.
func (w *Writer) absolute(link string) string {
	resolved, err := w.site.Parse(link)
	if err != nil {
		return w.site.String()
	}
	return resolved.String()
}
