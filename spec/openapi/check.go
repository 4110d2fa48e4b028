package openapi

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"strings"
)

// An Exchange is a request with its answer. The bodies are given apart, already read.
type Exchange struct {
	Request      *http.Request
	RequestBody  []byte
	Response     *http.Response
	ResponseBody []byte
}

// Check returns the route of an exchange, or "" if it has none, and how it departs
// from the document. Any request may be refused, but only with a problem; one that
// succeeds must be as the document describes. Traffic outside /api/v1 passes.
func Check(x Exchange) (route string, err error) {
	_, path, isAPI := strings.Cut(x.Request.URL.Path, prefix+"/")
	if !isAPI {
		return "", nil
	}
	d, lookup := load(), x.Request.Clone(x.Request.Context())
	lookup.URL.Path, lookup.URL.RawPath = prefix+"/"+path, ""
	handler, _ := d.mux.Handler(lookup)
	op, known := handler.(*operation)
	if known {
		route = op.route
	}
	switch {
	case x.Response.StatusCode >= http.StatusBadRequest:
		err = d.checkBody("#/components/responses/Problem", object(d.root, "components", "responses", "Problem"), x.Response.Header, x.ResponseBody)
	case known:
		err = errors.Join(op.checkParameters(x.Request), op.checkSuccess(x))
	default:
		err = errors.New("there is no such operation")
	}
	if err != nil {
		err = fmt.Errorf("%s %s, answered with %d, departs from openapi.yaml: %w", x.Request.Method, lookup.URL.Path, x.Response.StatusCode, err)
	}
	return route, err
}

func (op *operation) checkSuccess(x Exchange) error {
	if request := object(op.fields, "requestBody"); request != nil {
		if err := op.document.checkBody(op.pointer+"/requestBody", request, x.Request.Header, x.RequestBody); err != nil {
			return fmt.Errorf("the request: %w", err)
		}
	}
	status := strconv.Itoa(x.Response.StatusCode)
	response := object(op.fields, "responses", status)
	if response == nil {
		return errors.New("the operation has no such status")
	}
	return op.document.checkBody(op.pointer+"/responses/"+status, response, x.Response.Header, x.ResponseBody)
}

func (op *operation) checkParameters(r *http.Request) error {
	query := r.URL.Query()
	parameters, _ := op.fields["parameters"].([]any)
	for _, listed := range parameters {
		p := listed.(map[string]any)
		if ref, ok := p["$ref"].(string); ok {
			p = object(op.document.root, strings.Split(ref, "/")[1:]...)
		}
		name := p["name"].(string)
		if p["in"] == "header" && p["required"] == true && r.Header.Get(name) == "" {
			return fmt.Errorf("it was accepted without the header %s", name)
		}
		query.Del(name)
	}
	for name := range query {
		return fmt.Errorf("the operation has no parameter %s", name)
	}
	return nil
}

// checkBody checks a body against the request body or response at pointer.
func (d *document) checkBody(pointer string, described map[string]any, header http.Header, body []byte) error {
	if described["content"] == nil && len(body) == 0 {
		return nil
	}
	kind, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if object(described, "content", kind) == nil {
		return fmt.Errorf("a body of type %q is not described", kind)
	}
	return d.validate(pointer+"/content/"+escape(kind)+"/schema", body)
}
