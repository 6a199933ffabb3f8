package handler

import (
	"bytes"
	"context"
	_ "embed"
	"html/template"
	"net/http"

	"tidings/handler/token"
)

//go:embed unsubscribe.html
var unsubscribeHTML string

var unsubscribePage = template.Must(template.New("unsubscribe").Parse(unsubscribeHTML))

// askToUnsubscribe changes nothing, because mail scanners follow every link.
func (h *Handler) askToUnsubscribe(r *request) (any, error) {
	if _, err := h.keys.Check(r.Query("token"), token.Unsubscribe); err != nil {
		return nil, h.showUnsubscribePage(r, "page.invalid", "page.otherWay", "")
	}
	return nil, h.showUnsubscribePage(r, "page.question", "page.effect", "unsubscribe")
}

// unsubscribe answers both the page's button and a mail program's one-click request (RFC 8058).
func (h *Handler) unsubscribe(r *request) (any, error) {
	ctx, cancel := context.WithTimeout(r.ctx, requestTimeout)
	defer cancel()
	if err := h.opts.Inbox.StopMail(ctx, r.caller); err != nil {
		return nil, err
	}
	return nil, h.showUnsubscribePage(r, "page.done", "page.undo", "")
}

// showUnsubscribePage takes the keys of phrases. With no button's, the page has no form.
func (h *Handler) showUnsubscribePage(r *request, title, text, button string) error {
	language := h.opts.Catalog.Language(r.caller.Language, r.caller.AcceptLanguage)
	words := map[string]string{"Lang": language.Tag(), "Title": language.Mail(title, "", 0), "Text": language.Mail(text, "", 0)}
	if button != "" {
		words["Button"] = language.Mail(button, "", 0)
	}
	var page bytes.Buffer
	if err := unsubscribePage.Execute(&page, words); err != nil {
		return err
	}
	r.Header("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	r.Header("Referrer-Policy", "no-referrer") // The address holds the token.
	r.Header("Cache-Control", "no-store")
	r.Data(http.StatusOK, "text/html; charset=utf-8", page.Bytes())
	return nil
}
