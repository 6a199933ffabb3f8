// Package web holds the files that Tidings serves to browsers: the components
// <tidings-inbox> and <tidings-comments>, and the pages built into the binary.
// They are served as written, with no build step.
package web

import (
	"embed"
	"io/fs"
)

//go:embed assets
var embedded embed.FS

// Assets is the tree served under /assets/. Its inbox.js and comments.js are
// also served at /inbox.js and /comments.js, and its docs/index.html at /docs;
// their relative links are written for those addresses. Sub fails only on a malformed directory name.
var Assets, _ = fs.Sub(embedded, "assets")
