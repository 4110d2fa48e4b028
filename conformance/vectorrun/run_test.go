package vectorrun_test

import (
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/vectorrun"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/vectors"
)

func TestReferencePassesEveryVector(t *testing.T) {
	all, err := vectors.All()
	testkit.Check(t, err)
	extensions, err := vectors.Extensions()
	testkit.Check(t, err)
	unseen := vectorrun.Kinds()
	for _, v := range slices.Concat(all, extensions) {
		unseen = slices.DeleteFunc(unseen, func(kind string) bool { return kind == v.Kind })
		result, err := vectorrun.Run(v.Kind, v.Input)
		if err == nil {
			err = v.Judge(result)
		}
		if err != nil {
			t.Errorf("%s %v: %v", v.ID, v.Requirements, err)
		}
	}
	if len(unseen) > 0 {
		t.Errorf("no vector has the kinds %v", unseen)
	}
}

// An input that does not fit its kind must not pass as a refusal.
func TestUnusableInputIsAnError(t *testing.T) {
	for _, c := range []struct{ kind, input, want string }{
		{"teleport", `{}`, "unknown kind"},
		{"frame_decode", `{"from":"host"}`, "/frame"},
		{"frame_decode", `{"from":"host","frame":"0g"}`, "/frame"},
		{"frame_decode", `{"from":"relay","frame":"06"}`, "/from"},
		{"cek", `{"ephemeral_private":"00"}`, "/ephemeral_private"},
		{"message", `{"channel":"radio","from":"host","text":""}`, "channel"},
	} {
		if _, err := vectorrun.Run(c.kind, []byte(c.input)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want an error with %q", c.kind, c.input, err, c.want)
		}
	}
	for _, kind := range vectorrun.Kinds() {
		if result, err := vectorrun.Run(kind, []byte(`{}`)); err == nil {
			t.Errorf("%s gave %s for no input", kind, result)
		}
	}
}
