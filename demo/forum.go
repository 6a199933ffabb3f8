package demo

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"tidings/configs"
	"tidings/internal/wiring"
)

const tokenLifetime = 15 * time.Minute

//go:embed site
var site embed.FS

// forum plays the part of a real forum: it owns the accounts and posts, hands
// out users' tokens, and changes Tidings only through the public API.
type forum struct {
	cfg     configs.Config
	signIns chan int64
	mailbox *mailbox
	// taken has the id of each character that somebody has signed in as.
	taken sync.Map

	// These two are set by seed.
	url           string
	firstComments map[int64]written
}

// newForum adds the forum's own notification type to the settings.
func newForum(cfg configs.Config) *forum {
	cfg.Types = []configs.NotificationType{badgeType}
	return &forum{cfg: cfg, mailbox: newMailbox(cfg), signIns: make(chan int64, 1), firstComments: map[int64]written{}}
}

// writeReviewWords puts the words that hold a comment for review in a file, and names it in the settings.
func (f *forum) writeReviewWords() error {
	f.cfg.ReviewWords = filepath.Join(f.cfg.DataDir, "review-words.txt")
	return os.WriteFile(f.cfg.ReviewWords, []byte(reviewWords), 0o600)
}

// wrap serves the forum at / and /demo/, and leaves every other path to tidings.
func (f *forum) wrap(tidings http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", tidings)
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /{$}":               serveFile,
		"GET /demo/{file}":       serveFile,
		"GET /demo/people":       servePeople,
		"GET /demo/avatars/{id}": serveAvatar,
		"GET /demo/tokens/{id}":  f.signIn,
		"POST /demo/badges/{id}": f.giveBadge,

		// The {id} of these is the character who asks. A real forum would take it from the session.
		"GET /demo/as/{id}/posts":             servePosts,
		"GET /demo/as/{id}/review":            forModerators(f.serveReviewQueue),
		"POST /demo/as/{id}/review/{comment}": forModerators(f.decide),
		"GET /demo/as/{id}/mail":              f.mailbox.serveList,
		"GET /demo/as/{id}/mail/{mail}":       f.mailbox.serveMail,
	} {
		guarded := http.NewCrossOriginProtection().Handler(handle)
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-store")
			guarded.ServeHTTP(w, r)
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A web page can point its own name at 127.0.0.1 (DNS rebinding), but cannot hide that name.
		if !configs.IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "the demo answers only at localhost or a loopback address", http.StatusMisdirectedRequest)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, site, "site/"+cmp.Or(r.PathValue("file"), "index.html"))
}

func servePeople(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, people)
}

// servePosts leaves out the private post for those who may not see it. Tidings guards its comments, but
// its text is the forum's to guard.
func servePosts(w http.ResponseWriter, r *http.Request) {
	reader, ok := findPerson(w, r.PathValue("id"))
	if !ok {
		return
	}
	writeJSON(w, slices.DeleteFunc(slices.Clone(posts), func(p post) bool { return p.Private && !reader.Moderator }))
}

func (f *forum) giveBadge(w http.ResponseWriter, r *http.Request) {
	owner, ok := findPerson(w, r.PathValue("id"))
	if !ok {
		return
	}
	if err := f.awardBadge(r.Context(), owner.ID, giftedBadge); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func serveAvatar(w http.ResponseWriter, r *http.Request) {
	p, ok := findPerson(w, r.PathValue("id"))
	if !ok {
		return
	}
	w.Header().Set("Content-Type", "image/svg+xml")
	_, _ = fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 64"><rect width="64" height="64" fill="%s"/>`+
		`<text x="32" y="45" font-size="36" text-anchor="middle">%s</text></svg>`, p.color, p.emoji)
}

// signIn stands where a real forum would check its session cookie.
func (f *forum) signIn(w http.ResponseWriter, r *http.Request) {
	p, ok := findPerson(w, r.PathValue("id"))
	if !ok {
		return
	}
	token, err := wiring.Token(f.cfg, r.PathValue("id"), tokenLifetime)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	f.taken.Store(p.ID, true)
	select {
	case f.signIns <- p.ID:
	default: // keepActive is busy or not running.
	}
	writeJSON(w, map[string]any{"token": token})
}

// findPerson answers 404 itself if the id names nobody.
func findPerson(w http.ResponseWriter, id string) (person, bool) {
	i := slices.IndexFunc(people, func(p person) bool { return strconv.FormatInt(p.ID, 10) == id })
	if i < 0 {
		http.Error(w, "no such sample character", http.StatusNotFound)
		return person{}, false
	}
	return people[i], true
}

func writeJSON(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // It fails only if the browser has left.
}
