package handler_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"tidings/handler"
	"tidings/internal/apptest"
)

var pathParameter = regexp.MustCompile(`[:*](\w+)`)

// template writes a route's path as OpenAPI does.
func template(route handler.Route) string { return pathParameter.ReplaceAllString(route.Path, "{$1}") }

func TestOpenAPI(t *testing.T) {
	t.Parallel()
	server, spec := apptest.Start(t), apptest.Spec()

	t.Run("is valid, examples included", func(t *testing.T) {
		require.NoError(t, spec.Validate(t.Context()))
	})

	t.Run("lists exactly the routes", func(t *testing.T) {
		var served, described []string
		for _, route := range server.App.Handler().Routes() {
			served = append(served, route.Method+" "+template(route))
		}
		for path, item := range spec.Paths.Map() {
			for method := range item.Operations() {
				described = append(described, method+" "+path)
			}
		}
		assert.ElementsMatch(t, served, described, "A is the route table, and B is openapi.yaml")
	})

	t.Run("is the same document in both forms", func(t *testing.T) {
		var fromYAML, fromJSON any
		require.NoError(t, yaml.Unmarshal(server.In(t).Send(http.MethodGet, "/openapi.yaml", nil).Body, &fromYAML))
		reply := server.In(t).Send(http.MethodGet, "/openapi.json", nil)
		reply.Into(new(any))
		require.NoError(t, yaml.Unmarshal(reply.Body, &fromJSON))
		assert.Equal(t, fromYAML, fromJSON)
	})
}

func TestSwaggerUIIsSentWithOrWithoutCompression(t *testing.T) {
	t.Parallel()
	server := apptest.Start(t)
	for _, encoding := range []string{"gzip", "identity"} {
		request := httptest.NewRequest(http.MethodGet, "/assets/swagger-ui.css", nil)
		request.Header.Set("Accept-Encoding", encoding)
		reply := httptest.NewRecorder()
		server.App.Handler().ServeHTTP(reply, request)

		var body io.Reader = reply.Body
		require.Equal(t, encoding == "gzip", reply.Header().Get("Content-Encoding") == "gzip")
		if encoding == "gzip" {
			unzipped, err := gzip.NewReader(body)
			require.NoError(t, err)
			body = unzipped
		}
		css, err := io.ReadAll(body)
		require.NoError(t, err)
		assert.Contains(t, string(css), ".swagger-ui")
		assert.Contains(t, reply.Header().Get("Content-Type"), "text/css")
	}
}
