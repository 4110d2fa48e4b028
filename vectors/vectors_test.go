package vectors_test

import (
	"bytes"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/vectors"
)

func validator(t *testing.T, name string) func([]byte) error {
	schema, err := jsonschema.NewCompiler().Compile("schema/" + name + ".schema.json")
	testkit.Check(t, err)
	return func(data []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		testkit.Check(t, err)
		return schema.Validate(value)
	}
}

func TestFilesFitTheirSchemas(t *testing.T) {
	for dir, schema := range map[string]string{"v1": "vectors", "extensions": "vectors", "recordings": "recording"} {
		validate := validator(t, schema)
		names, _ := fs.Glob(vectors.Files, dir+"/*.json")
		if len(names) == 0 {
			t.Errorf("%s is empty", dir)
		}
		for _, name := range names {
			data, err := vectors.Files.ReadFile(name)
			if err := errors.Join(err, validate(data)); err != nil {
				t.Errorf("%s: %.2000v", name, err)
			}
		}
	}
}

const sample = `{"format":"bothy-vectors","version":1,"shared":{"from":"host"},"vectors":[{
	"id":"frame_decode/a","kind":"frame_decode","roles":["host"],"requirements":["FRM-1"],"level":"base","fault":"none",
	"input":{"from":"device","frame":{"$join":["02",["61",3]]}},"expected":{"ok":true}}]}`

func TestSchemaKnowsEachKindsMembers(t *testing.T) {
	validate := validator(t, "vectors")
	testkit.Check(t, validate([]byte(sample)))
	for from, to := range map[string]string{`"frame":`: `"bytes":`, `"ok":true`: `"ok":"maybe"`, `["FRM-1"]`: `[]`, `"kind":"frame_decode"`: `"kind":"cek"`} {
		if validate([]byte(strings.Replace(sample, from, to, 1))) == nil {
			t.Errorf("the schema allows %s", to)
		}
	}
}

func TestNoVectorRepeatsAnother(t *testing.T) {
	all, err := vectors.All()
	testkit.Check(t, err)
	seen := map[string]string{}
	for _, v := range all {
		if !strings.HasPrefix(v.ID, v.Kind+"/") {
			t.Errorf("%s does not begin with its kind", v.ID)
		}
		for _, key := range []string{v.ID, v.Kind + string(v.Input)} {
			if earlier, ok := seen[key]; ok {
				t.Errorf("%s has the ID or the input of %s", v.ID, earlier)
			}
			seen[key] = v.ID
		}
	}
}

func TestParseCompletesTheInput(t *testing.T) {
	for file, want := range map[string]string{
		sample: `{"frame":"02616161","from":"device"}`,
		strings.Replace(sample, `"from":"device",`, "", 1): `{"frame":"02616161","from":"host"}`,
	} {
		if got, err := vectors.Parse([]byte(file)); err != nil || string(got[0].Input) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{`"version":1`, `"version":2`, "version 2"},
		{`"bothy-vectors"`, `"other"`, "format"},
		{`{"ok":true}`, `{}`, "at least one member"},
		{`["61",3]`, `["61",1e12]`, "more than"},
		{`["61",3]`, `["61",-1]`, "pairs"},
		{`["61",3]`, `["61",1.5]`, "pairs"},
		{`["61",3]`, `[3,"61"]`, "pairs"},
	} {
		if _, err := vectors.Parse([]byte(strings.Replace(sample, c.from, c.to, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", c.to, err, c.want)
		}
	}
}

func TestJudgeNamesTheFirstDifference(t *testing.T) {
	v := vectors.Vector{Expected: []byte(`{"z":false,"a":["x",{"$prefix":"4101 "}],
		"long":{"$sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}}`)}
	for result, want := range map[string]string{
		`{"z":false,"a":["x","4101 y"],"long":"abc","more":1}`: "",
		`{"z":true,"a":[]}`:                           "z",
		`{"a":["x","4101 y"],"long":"abc"}`:           "z",
		`{"z":false,"a":["x","4104 y"],"long":"abc"}`: "a[1]",
		`{"z":false,"a":["x",{"$prefix":"4101 "}]}`:   "a[1]",
		`{"z":false,"a":["x"],"long":"abc"}`:          "length of a",
		`{"z":false,"a":["x","4101 y","x"]}`:          "length of a",
		`{"z":false,"a":["x","4101 y"],"long":"abd"}`: "long",
	} {
		err := v.Judge([]byte(result))
		if m, ok := errors.AsType[*vectors.Mismatch](err); ok && m.Path != want || !ok && (want != "" || err != nil) {
			t.Errorf("%s: got %v, want a mismatch at %q", result, err, want)
		}
	}
	if v.Judge([]byte(`[]`)) == nil {
		t.Error("a list passed as a result")
	}
}
