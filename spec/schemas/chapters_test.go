package schemas

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/spec"
	"bothy.example/terminal/vectors"
)

// Chapter, schema and reference each hold the close reasons and details.
func TestCloseReasonsAgree(t *testing.T) {
	var common struct {
		Defs map[string]struct{ Enum []string } `json:"$defs"`
	}
	if err := json.Unmarshal(must.Get(FS.ReadFile("common.json")), &common); err != nil {
		t.Fatal(err)
	}
	chapter := string(must.Get(spec.FS.ReadFile("10-close-codes.md")))
	for name, known := range map[string]func(string) bool{
		"close_reason": func(s string) bool { return protocol.CloseReason(s).Valid() },
		"close_detail": func(s string) bool { return protocol.CloseDetail(s).Valid() },
	} {
		_, table, _ := strings.Cut(chapter, "\n| `"+name+"` |")
		table, _, _ = strings.Cut(table, "\n\n")
		var listed []string
		for _, cell := range regexp.MustCompile("(?m)^\\| `([^|]+)` \\|").FindAllStringSubmatch(table, -1) {
			listed = append(listed, strings.Split(cell[1], "`, `")...)
		}
		if len(listed) == 0 || !slices.Equal(listed, common.Defs[name].Enum) {
			t.Errorf("%s: the chapter has %q and the schema %q", name, listed, common.Defs[name].Enum)
		}
		if unknown := slices.DeleteFunc(listed, known); len(unknown) > 0 {
			t.Errorf("%s: the reference does not know %q", name, unknown)
		}
	}
}

func jsonBlocks(t *testing.T, chapter string, want int) []string {
	t.Helper()
	var blocks []string
	for _, m := range regexp.MustCompile("(?s)```json\r?\n(.*?)```").FindAllSubmatch(must.Get(spec.FS.ReadFile(chapter)), -1) {
		blocks = append(blocks, string(m[1]))
	}
	if len(blocks) != want {
		t.Fatalf("%s has %d JSON examples, and this test knows %d", chapter, len(blocks), want)
	}
	return blocks
}

func TestExamplesInChaptersAreValid(t *testing.T) {
	hello, identify, _ := strings.Cut(jsonBlocks(t, "08-websocket.md", 1)[0], "\n")
	answers := jsonBlocks(t, "12-device.md", 2)
	for example, err := range map[string]error{
		"hello":    Message("stream", "server", []byte(hello)),
		"identify": Message("stream", "device", []byte(identify)),
		"problem":  protocol.DecodeJSON([]byte(answers[0]), &api.Problem{}),
		"grant":    protocol.DecodeJSON([]byte(answers[1]), &api.SessionGrant{}),
	} {
		if err != nil {
			t.Errorf("%s: %v", example, err)
		}
	}
}

// WSC-2
func TestSchemasAgreeWithTheVectors(t *testing.T) {
	checked := 0
	for _, v := range must.Get(vectors.All()) {
		if v.Kind != "message" {
			continue
		}
		var input struct{ Channel, From, Text string }
		var expected struct{ OK bool }
		if json.Unmarshal(v.Input, &input) != nil || json.Unmarshal(v.Expected, &expected) != nil {
			t.Fatalf("%s does not decode", v.ID)
		}
		checked++
		if err := Message(input.Channel, input.From, []byte(input.Text)); (err == nil) != expected.OK {
			t.Errorf("%s: want ok = %v, got %.200v", v.ID, expected.OK, err)
		}
	}
	if checked == 0 {
		t.Error("there is no vector of the kind message")
	}
}
