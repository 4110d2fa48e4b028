// Package openapi checks HTTP traffic against openapi.yaml.
package openapi

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"bothy.example/terminal/spec"
)

const (
	prefix   = "/api/v1"
	location = "file:///openapi.yaml"
)

// An operation is one method on one path. As a handler it only marks its place in the mux.
type operation struct {
	http.Handler
	route    string
	pointer  string
	fields   map[string]any
	document *document
}

type document struct {
	root       map[string]any
	operations map[string]*operation
	mux        *http.ServeMux

	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

// load panics on a fault in the embedded file, which this package's tests would show.
var load = sync.OnceValue(func() *document {
	d := &document{operations: map[string]*operation{}, mux: http.NewServeMux(), compiler: jsonschema.NewCompiler()}
	text, err := spec.FS.ReadFile("openapi.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &d.root)
	}
	if err == nil {
		err = d.compiler.AddResource(location, d.root)
	}
	if err != nil {
		panic(err)
	}
	for path, item := range object(d.root, "paths") {
		for method := range item.(map[string]any) {
			if method != "parameters" {
				d.add(method, path)
			}
		}
	}
	return d
})

func (d *document) add(method, path string) {
	op := &operation{
		route: strings.ToUpper(method) + " " + path, pointer: "#/paths/" + escape(path) + "/" + method,
		fields: object(d.root, "paths", path, method), document: d,
	}
	d.operations[op.route] = op
	d.mux.Handle(strings.Replace(op.route, " ", " "+prefix, 1), op)
}

// Routes lists the operations in order, each like "GET /hosts/{id}".
func Routes() []string { return slices.Sorted(maps.Keys(load().operations)) }

// object follows names down from m, and gives nil where there is no object.
func object(m map[string]any, names ...string) map[string]any {
	for _, name := range names {
		m, _ = m[name].(map[string]any)
	}
	return m
}

func escape(name string) string {
	return strings.NewReplacer("~", "~0", "/", "~1", "{", "%7B", "}", "%7D").Replace(name)
}

func (d *document) schema(pointer string) (*jsonschema.Schema, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.compiler.Compile(location + pointer) // which remembers what it has compiled
}

func (d *document) validate(pointer string, body []byte) error {
	schema, err := d.schema(pointer)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(string(body)))
	if err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	return schema.Validate(value)
}
