package handler

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"tidings/model"
	"tidings/web"
)

func asset(name string) controller {
	return func(r *request) (any, error) {
		content, err := fs.ReadFile(web.Assets, name)
		if err != nil {
			return nil, model.Errorf(model.NotFound, "file_not_found", "there is no such file")
		}
		r.serveFile(name, content)
		return nil, nil
	}
}

func anyAsset(r *request) (any, error) {
	switch name := strings.TrimPrefix(r.Param("file"), "/"); name {
	case "swagger-ui-bundle.js", "swagger-ui.css":
		return swaggerFile(name)(r)
	default:
		return asset(name)(r)
	}
}

// redirect answers with a relative address, which is right under any prefix that a proxy adds.
func redirect(to string) controller {
	return func(r *request) (any, error) {
		r.Header("Location", to)
		r.Status(http.StatusPermanentRedirect)
		return nil, nil
	}
}

// serveFile sends a file that is built into the binary. Any site may load it, as a forum's pages load
// the component, and browsers check their copy each time, so an upgrade takes effect at once.
func (r *request) serveFile(name string, content []byte) {
	r.Header("Access-Control-Allow-Origin", "*")
	r.Header("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	r.Header("Cache-Control", "no-cache")
	r.Header("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	r.Request.Header.Del("Range") // The files are small, and ranges would let anyone multiply the work.
	http.ServeContent(r.Writer, r.Request, name, time.Time{}, bytes.NewReader(content))
}
