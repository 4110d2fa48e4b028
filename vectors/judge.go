package vectors

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// Mismatch is the first place where a result differs from the expected one.
type Mismatch struct {
	// Path names the place, such as "message1" or "steps[2]".
	Path string
	// Expected and Actual are JSON values. Actual is nil when the member is missing.
	Expected, Actual any
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("%s: expected %s, got %s", m.Path, show(m.Expected), show(m.Actual))
}

// Judge returns nil if result, a JSON object, passes v, and a *Mismatch if it differs.
// It compares members in the order of the vector's file, which is that of the protocol.
func (v Vector) Judge(result []byte) error {
	var actual map[string]any
	if err := json.Unmarshal(result, &actual); err != nil {
		return fmt.Errorf("the result is not a JSON object: %w", err)
	}
	members := json.NewDecoder(bytes.NewReader(v.Expected))
	if _, err := members.Token(); err != nil {
		return err
	}
	for members.More() {
		token, err := members.Token()
		if err != nil {
			return err
		}
		var expected any
		if err := members.Decode(&expected); err != nil {
			return err
		}
		name := fmt.Sprint(token)
		if err := compare(name, expected, actual[name]); err != nil {
			return err
		}
	}
	return nil
}

func compare(path string, expected, actual any) error {
	want, wantList := expected.([]any)
	if got, gotList := actual.([]any); wantList && gotList {
		return compareLists(path, want, got)
	}
	if !matches(expected, actual) {
		return &Mismatch{path, expected, actual}
	}
	return nil
}

func matches(expected, actual any) bool {
	form, _ := expected.(map[string]any)
	text, isText := actual.(string)
	if sum, ok := form["$sha256"]; ok {
		return isText && sum == fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	}
	if prefix, ok := form["$prefix"].(string); ok {
		return isText && strings.HasPrefix(text, prefix)
	}
	return reflect.DeepEqual(expected, actual)
}

func compareLists(path string, want, got []any) error {
	for i := range min(len(want), len(got)) {
		if err := compare(fmt.Sprintf("%s[%d]", path, i), want[i], got[i]); err != nil {
			return err
		}
	}
	if len(want) != len(got) {
		return &Mismatch{"length of " + path, len(want), len(got)}
	}
	return nil
}

// show renders a value on one bounded line, with control characters escaped.
func show(v any) string {
	const most = 200
	if v == nil {
		return "nothing"
	}
	text, ok := v.(string)
	if !ok {
		encoded, _ := json.Marshal(v) // it was decoded from JSON
		return fmt.Sprintf("%.*s", most, encoded)
	}
	if len(text) > most {
		return fmt.Sprintf("%q…%q (%d characters)", text[:most/2], text[len(text)-most/4:], len(text))
	}
	return fmt.Sprintf("%q", text)
}
