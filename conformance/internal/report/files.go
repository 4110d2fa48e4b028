package report

import (
	_ "embed" // the page's template
	"encoding/json"
	"encoding/xml"
	"html/template"
	"io"
	"slices"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/spec"
)

// JSON writes the report for programs.
func JSON(w io.Writer, r *suite.Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	extensions := map[string]suite.Tally{}
	for _, name := range r.Extensions() {
		extensions[name] = r.In(name)
	}
	return encoder.Encode(struct {
		OK         bool                   `json:"ok"`
		Verdict    string                 `json:"verdict"`
		Base       suite.Tally            `json:"base"`
		Hardened   suite.Tally            `json:"hardened"`
		Extensions map[string]suite.Tally `json:"extensions,omitempty"`
		*suite.Report
	}{r.OK(), r.Verdict(), r.At(spec.Base), r.At(spec.Hardened), extensions, r})
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Time    float64    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes one test suite for each level and extension. A case is a failure there exactly when it fails the run.
func JUnit(w io.Writer, r *suite.Report) error {
	parts := append([]string{string(spec.Base), string(spec.Hardened)}, r.Extensions()...)
	var suites []*junitSuite
	for _, part := range parts {
		suites = append(suites, &junitSuite{Name: r.Adapter.Role + " " + part})
	}
	for _, result := range r.Cases {
		s := suites[slices.Index(parts, result.Part())]
		c := junitCase{Name: result.Name, Class: r.Adapter.Role + "." + result.Group(), Time: result.Seconds}
		if r.Fails(result) {
			c.Failure, s.Failures = note(result), s.Failures+1
		} else if result.Status != suite.Passed {
			c.Skipped, s.Skipped = note(result), s.Skipped+1
		}
		s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
	}
	for _, feature := range r.Lacking() {
		s := &junitSuite{Name: r.Adapter.Role + " not checked: " + feature}
		for _, name := range r.NotChecked[feature] {
			s.Cases = append(s.Cases, junitCase{Name: name, Class: r.Adapter.Role, Skipped: &junitNote{Message: "needs the feature " + feature}})
		}
		s.Tests, s.Skipped, suites = len(s.Cases), len(s.Cases), append(suites, s)
	}
	if base := suites[0]; r.Error != "" {
		base.Cases = append(base.Cases, junitCase{Name: "adapter", Class: r.Adapter.Role, Error: &junitNote{Message: Printable(r.Error)}})
		base.Tests, base.Errors = base.Tests+1, 1
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	return encoder.Encode(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suites  []*junitSuite
	}{Suites: suites})
}

func note(result *suite.Result) *junitNote {
	switch result.Status {
	case suite.Failed:
		return &junitNote{Printable(result.Failure.Error()), details(result)}
	case suite.Skipped:
		return &junitNote{Message: "skipped: " + result.Skip}
	}
	return &junitNote{Message: "listed as known to fail, but it passes"}
}

//go:embed page.html
var pageText string

var page = template.Must(template.New("page").Funcs(template.FuncMap{
	"printable": Printable, "title": title, "groups": groups, "details": details, "notRun": notRun, "notChecked": notChecked,
	"rule": func(id string) string {
		rule, _ := spec.Lookup(id)
		return rule.Text
	},
}).Parse(pageText))

// HTML writes one page that needs no other file and runs no script.
func HTML(w io.Writer, r *suite.Report) error { return page.Execute(w, r) }
