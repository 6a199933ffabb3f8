package handler

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"

	"github.com/swaggest/swgui/v5/static"
)

// swaggerFile sends one of the files of Swagger UI, which /docs loads. They are stored compressed and are
// sent that way, so the process keeps no copy of them in memory.
func swaggerFile(name string) controller {
	return func(r *request) (any, error) {
		content, err := static.FS.ReadFile(name + ".gz")
		if err != nil {
			return nil, err
		}
		r.Header("Vary", "Accept-Encoding")
		if strings.Contains(r.GetHeader("Accept-Encoding"), "gzip") {
			r.Header("Content-Encoding", "gzip")
		} else if content, err = decompress(content); err != nil {
			return nil, err
		}
		r.serveFile(name, content)
		return nil, nil
	}
}

func decompress(content []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
