package apptest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"tidings/handler"
)

// Spec returns the OpenAPI file. Its objects are closed here, so that a field which it does not list
// fails a test, while the file itself leaves room for replies to gain fields.
var Spec = sync.OnceValue(func() *openapi3.T {
	spec := must(openapi3.NewLoader().LoadFromData(handler.OpenAPI))
	for _, schema := range spec.Components.Schemas {
		if s := schema.Value; len(s.Properties) > 0 && s.AdditionalProperties == (openapi3.AdditionalProperties{}) {
			s.AdditionalProperties.Has = new(false)
		}
	}
	return spec
})

var router = sync.OnceValue(func() routers.Router { return must(gorillamux.NewRouter(Spec())) })

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("openapi.yaml: %w", err))
	}
	return value
}

// conform reports how a reply departs from the OpenAPI file, in its status, headers, body or error code.
func conform(ctx context.Context, request *http.Request, reply Reply) error {
	anyError := Spec().Components.Responses["Error"]
	route, parameters, err := router().FindRoute(request)
	if err != nil {
		if request.Method == http.MethodOptions || reply.Status == http.StatusOK && strings.HasPrefix(request.URL.Path, "/assets/") {
			return nil // OpenAPI can describe neither a preflight nor a parameter that holds slashes.
		}
		operation := &openapi3.Operation{Responses: openapi3.NewResponses(openapi3.WithName("default", anyError.Value))}
		route = &routers.Route{Spec: Spec(), Operation: operation}
	}
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route},
		Status:                 reply.Status, Header: reply.Header, Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}
	if err := openapi3filter.ValidateResponse(ctx, input.SetBodyBytes(reply.Body)); err != nil || reply.Status < http.StatusBadRequest {
		return err
	}

	var problem struct{ Code string }
	if err := json.Unmarshal(reply.Body, &problem); err != nil {
		return err
	}
	// An operation names its own codes. The shared response names the rest, each after its status in bold.
	listed := regexp.MustCompile(fmt.Sprintf(`\*\*%d\*\*[^*]*`, reply.Status)).FindString(*anyError.Value.Description)
	if own := route.Operation.Responses.Status(reply.Status); own != nil {
		listed += *own.Value.Description
	}
	if !strings.Contains(listed, "`"+problem.Code+"`") {
		return fmt.Errorf("the code %s is not listed under %d", problem.Code, reply.Status)
	}
	return nil
}
