package handler

import (
	_ "embed"
	"sync"

	"github.com/goccy/go-yaml"
)

// OpenAPI describes every route, as YAML.
//
//go:embed openapi.yaml
var OpenAPI []byte

// openAPIAsJSON keeps the order of the keys, in which a viewer lists operations and fields.
var openAPIAsJSON = sync.OnceValues(func() ([]byte, error) { return yaml.YAMLToJSON(OpenAPI) })

func openAPIYAML(r *request) (any, error) {
	r.Header("Content-Type", "application/yaml")
	r.serveFile("openapi.yaml", OpenAPI)
	return nil, nil
}

func openAPIJSON(r *request) (any, error) {
	document, err := openAPIAsJSON()
	if err == nil {
		r.serveFile("openapi.json", document)
	}
	return nil, err
}
