package handler_test

import (
	"net/http"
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
