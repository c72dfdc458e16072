package rest

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

var loadDescription = sync.OnceValues(func() (*openapi3.T, error) {
	document, err := openapi3.NewLoader().LoadFromData(description)
	if err != nil {
		return nil, err
	}
	for _, schema := range document.Components.Schemas {
		closeSchema(schema.Value)
	}
	return document, nil
})

// closeSchema makes a field that is sent but not described an error.
func closeSchema(schema *openapi3.Schema) {
	if len(schema.Properties) > 0 {
		schema.WithoutAdditionalProperties()
	}
	for _, property := range schema.Properties {
		closeSchema(property.Value)
	}
	if schema.Items != nil {
		closeSchema(schema.Items.Value)
	}
}

func described(t testing.TB) *openapi3.T {
	t.Helper()
	document, err := loadDescription()
	if err != nil {
		t.Fatal(err)
	}
	return document
}

var keyInPath = regexp.MustCompile(`/-?\d+\b`)

// checkAgainstDescription is run on every exchange of every test with /belay/v1.
// A request is checked only if the server accepted it.
func checkAgainstDescription(request *http.Request, got answer) {
	got.t.Helper()
	path, ok := strings.CutPrefix(request.URL.Path, "/belay/v1")
	if !ok {
		return
	}
	document := described(got.t)
	template := keyInPath.ReplaceAllString(path, "/{key}")
	jobType, isJobType := strings.CutPrefix(path, "/job-types/")
	if isJobType {
		template = "/job-types/{type}"
	}
	name, isIndex := strings.CutPrefix(path, "/variable-indexes/")
	if isIndex {
		template = "/variable-indexes/{name}"
	}
	item := document.Paths.Value(template)
	if item == nil || item.GetOperation(request.Method) == nil {
		got.t.Fatalf("%s %s is not described", request.Method, path)
	}
	request.Body, _ = request.GetBody()
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: map[string]string{"key": strings.TrimPrefix(keyInPath.FindString(path), "/"), "type": jobType, "name": name},
		Route:   &routers.Route{Spec: document, PathItem: item, Method: request.Method, Operation: item.GetOperation(request.Method)},
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	if err := openapi3filter.ValidateRequest(got.t.Context(), input); err != nil && got.status < http.StatusMultipleChoices {
		got.t.Errorf("%s %s: %v", request.Method, path, err)
	}
	err := openapi3filter.ValidateResponse(got.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: got.status, Header: got.header, Body: io.NopCloser(bytes.NewReader(got.body)),
	})
	if err != nil {
		got.t.Errorf("%s %s: %v", request.Method, path, err)
	}
}

func TestTheDescriptionHasTheRoutesAndTheirParameters(t *testing.T) {
	document := described(t)
	if err := document.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	got, want := map[string][]string{}, map[string][]string{}
	for _, r := range belayRoutes {
		want[r.method+" "+r.path] = slices.Sorted(slices.Values(r.parameters))
	}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			var names []string
			for _, parameter := range operation.Parameters {
				if parameter.Value.In == openapi3.ParameterInQuery {
					names = append(names, parameter.Value.Name)
				}
			}
			got[method+" /belay/v1"+strings.NewReplacer("{", ":", "}", "").Replace(path)] = slices.Sorted(slices.Values(names))
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("described:\n%v\nserved:\n%v", got, want)
	}
}

func TestTheDescriptionHasEveryField(t *testing.T) {
	document := described(t)
	named := func(name string) *openapi3.Schema { return document.Components.Schemas[name].Value }
	body := func(path string) *openapi3.Schema {
		return document.Paths.Value(path).Post.RequestBody.Value.Content.Get("application/json").Schema.Value
	}
	for shape, schema := range map[reflect.Type]*openapi3.Schema{
		reflect.TypeFor[engine.Entry]():          named("Entry"),
		reflect.TypeFor[api.Failure]():           named("Entry").Properties["failure"].Value,
		reflect.TypeFor[api.ExportedInstance]():  named("ExportedInstance"),
		reflect.TypeFor[api.ExportedStep]():      named("ExportedStep"),
		reflect.TypeFor[wire.ExportNote]():       named("ExportNote"),
		reflect.TypeFor[wire.Batch]():            named("Batch"),
		reflect.TypeFor[wire.BatchFilter]():      named("BatchFilter"),
		reflect.TypeFor[wire.Migration]():        named("Migration"),
		reflect.TypeFor[wire.MigrationPreview](): named("MigrationPreview"),
		reflect.TypeFor[wire.Findings]():         named("Findings"),
		reflect.TypeFor[wire.Token]():            named("Token"),
		reflect.TypeFor[wire.FailedAgain]():      named("FailedAgain"),
		reflect.TypeFor[wire.IncidentGroup]():    named("IncidentGroup"),
		reflect.TypeFor[intervention]():          body("/element-instances/{key}/intervention"),
		reflect.TypeFor[instanceIntervention]():  body("/process-instances/{key}/intervention"),
		reflect.TypeFor[failureReport]():         body("/element-instances/{key}/failure"),
		reflect.TypeFor[retry]():                 body("/incidents/{key}/retry"),
	} {
		got, want := slices.Sorted(maps.Keys(schema.Properties)), slices.Sorted(slices.Values(fieldNames(shape)))
		if !slices.Equal(got, want) {
			t.Errorf("%v has %v, but is described with %v", shape, want, got)
		}
	}
	actions := convert(body("/element-instances/{key}/intervention").Properties["action"].Value.Enum, func(v any) bpmn.Action { return bpmn.Action(v.(string)) })
	if !slices.Equal(actions, bpmn.Actions) {
		t.Errorf("the actions are %v, but are described as %v", bpmn.Actions, actions)
	}
}
