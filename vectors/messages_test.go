package vectors_test

import (
	"encoding/json"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/spec/schemas"
	"bothy.example/terminal/vectors"
)

// WSC-2: a message that the vectors call faultless is so by the specification's schemas too.
func TestFaultlessMessagesFitTheSpecification(t *testing.T) {
	all, err := vectors.All()
	testkit.Check(t, err)
	checked := 0
	for _, v := range all {
		if v.Kind != "message" || v.Fault != "none" {
			continue
		}
		var in struct{ Channel, From, Text string }
		testkit.Check(t, json.Unmarshal(v.Input, &in))
		checked++
		if err := schemas.Message(in.Channel, in.From, []byte(in.Text)); err != nil {
			t.Errorf("%s: %v", v.ID, err)
		}
	}
	if checked == 0 {
		t.Error("found no faultless message")
	}
}
