// Package demo is the sample forum of "tidings demo". It plays the part of a
// real forum: it owns the accounts and posts, signs users' tokens, and reaches
// Tidings only through the public API.
//
// Anyone who can reach it can sign in as anyone, so it serves loopback alone.
package demo

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const tokenLifetime = 15 * time.Minute

//go:embed site
var site embed.FS

// Forum is the sample forum.
type Forum struct {
	url, jwtSecret, serviceKey string

	firstComments map[int64]written
	signIns       chan int64
}

// New returns a forum beside the Tidings at url, which has the given secrets.
func New(url, jwtSecret, serviceKey string) *Forum {
	return &Forum{
		url: url, jwtSecret: jwtSecret, serviceKey: serviceKey,
		firstComments: map[int64]written{},
		signIns:       make(chan int64, 1),
	}
}

// CheckAddr refuses a listening address that another machine could reach.
func CheckAddr(addr string) error {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return fmt.Errorf("%w; an address looks like 127.0.0.1:8080", err)
	}
	if !isLoopback(host) {
		return fmt.Errorf("%q is not a loopback address: the demo lets anyone sign in as anyone, so it listens only on one like 127.0.0.1:8080", addr)
	}
	return nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// Wrap serves the forum at / and /demo/, and leaves every other path to tidings.
func (f *Forum) Wrap(tidings http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", tidings)
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /{$}":               serveFile,
		"GET /demo/{file}":       serveFile,
		"GET /demo/sample":       serveSample,
		"GET /demo/avatars/{id}": serveAvatar,
		"GET /demo/tokens/{id}":  f.signIn,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-store")
			handle(w, r)
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A web page can point its own name at 127.0.0.1 (DNS rebinding), but cannot hide that name.
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "the demo answers only at localhost or a loopback address", http.StatusMisdirectedRequest)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, site, "site/"+cmp.Or(r.PathValue("file"), "index.html"))
}

func serveSample(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, map[string]any{"people": people, "posts": posts})
}

func serveAvatar(w http.ResponseWriter, r *http.Request) {
	p, ok := findPerson(w, r)
	if !ok {
		return
	}
	w.Header().Set("Content-Type", "image/svg+xml")
	_, _ = fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 64"><rect width="64" height="64" fill="%s"/>`+
		`<text x="32" y="45" font-size="36" text-anchor="middle">%s</text></svg>`, p.color, p.emoji)
}

// signIn stands where a real forum would check its session cookie.
func (f *Forum) signIn(w http.ResponseWriter, r *http.Request) {
	p, ok := findPerson(w, r)
	if !ok {
		return
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		Subject:   strconv.FormatInt(p.ID, 10),
		Audience:  jwt.ClaimStrings{"tidings"},
		ExpiresAt: jwt.NewNumericDate(time.Now().Add(tokenLifetime)),
	}).SignedString([]byte(f.jwtSecret))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	select {
	case f.signIns <- p.ID:
	default: // Bustle is busy or not running.
	}
	writeJSON(w, map[string]any{"token": token})
}

// findPerson answers 404 itself if the path names nobody.
func findPerson(w http.ResponseWriter, r *http.Request) (person, bool) {
	i := slices.IndexFunc(people, func(p person) bool { return strconv.FormatInt(p.ID, 10) == r.PathValue("id") })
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
