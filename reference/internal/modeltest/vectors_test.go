package modeltest

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/vectors"
)

var update = flag.Bool("update", false, "write vectors/v1/admission-model.json")

type object = map[string]any

// The vectors are the shortest stories of the model that end in a token, one for
// each set of things that can have happened before it and each answer.
func TestAdmissionVectorsComeFromTheModel(t *testing.T) {
	t.Parallel()
	var all []vectors.Vector
	var host admissionNode
	seen := map[string]bool{}
	for _, config := range []string{"edges-admission-sessions", "edges-admission-time"} {
		g := result(t, config).Graph
		host = decode[admissionNode](t, g.Nodes[:1])[0]
		steps := decode[admissionStep](t, g.Steps)
		for from, path := range g.Paths() {
			for _, edge := range g.Edges[from] {
				s := &story{leeway: host.Leeway, spent: map[int]int{}, kinds: map[string]bool{}}
				for _, i := range append(slices.Clip(path), edge[0]) {
					s.add(steps[i])
				}
				if s.last.Do == "Present" && len(path) > 1 && !s.unfit && !seen[s.signature()] {
					seen[s.signature()] = true
					all = append(all, s.vector())
				}
			}
		}
	}
	compareOrUpdate(t, filepath.Join(testkit.Root(t), "vectors", "v1", "admission-model.json"), struct {
		Format  string           `json:"format"`
		Version int              `json:"version"`
		Shared  object           `json:"shared"`
		Vectors []vectors.Vector `json:"vectors"`
	}{vectors.Format, vectors.Version, sharedInput(host), all})
}

func compareOrUpdate(t *testing.T, file string, content any) {
	t.Helper()
	want := append(must.Get(json.MarshalIndent(content, "", "  ")), '\n')
	if *update {
		check(t, os.WriteFile(file, want, 0o644))
	}
	if got, err := os.ReadFile(file); !bytes.Equal(got, want) {
		t.Fatalf("%s is not what the model gives (%v); run `make tla-vectors`", file, err)
	}
}

func sharedInput(n admissionNode) object {
	h := n.host()
	var profiles []object
	for _, p := range h.Profiles {
		profiles = append(profiles, object{"name": p.Name, "kind": p.Kind})
	}
	return object{
		"host_id": h.ID, "instance_id": h.Instance, "jwks": h.Keys, "is_server_host": h.IsServerHost,
		"now_ms": at(n.Clock).UnixMilli(), "leeway_ms": h.Leeway.Milliseconds(),
		"profiles": profiles, "session_users": h.SessionUsers, "bindings": object{}, "ptys": []object{},
	}
}

// A story is a path through the model. A vector has one right result for every
// host, so a story also tracks what the specification leaves open.
type story struct {
	steps    []admissionStep
	last     admissionStep
	outcomes []any
	words    []string        // one for each step
	kinds    map[string]bool // what has happened

	clock, leeway int
	spent         map[int]int // jti to exp
	highestFloor  int         // that of a host which forgets as soon as it may
	unfit         bool        // hosts may differ, or the format has no such step
	hardened      bool
}

func (s *story) add(step admissionStep) {
	kind, number := strings.ToLower(step.Do), ""
	switch step.Do {
	case "Present":
		s.present(step)
		kind, number = string(step.Token.Att), fmt.Sprint(step.Token.Jti)
		if step.Token.E != step.Token.Cek {
			kind = "stolen"
		}
	case "Start":
		s.unfit = s.unfit || step.Check != 0
		number = fmt.Sprint(step.Token.Jti)
	case "End":
		number = fmt.Sprint(step.Sid)
	case "SetClock":
		kind, number = "clock", fmt.Sprint(step.Now)
		s.kinds["back"] = s.kinds["back"] || step.Now < s.clock
		s.clock = step.Now
	case "SetLeeway":
		kind, number, s.leeway = "leeway", fmt.Sprint(step.Leeway), step.Leeway
	}
	for _, exp := range s.spent {
		if s.clock >= exp+s.leeway {
			s.highestFloor = max(s.highestFloor, exp)
		}
	}
	if s.last = step; step.Do != "Forget" { // a host forgets when it likes
		s.steps, s.words, s.kinds[kind] = append(s.steps, step), append(s.words, kind+number), true
	}
}

func (s *story) present(step admissionStep) {
	var outcome any = step.Answer
	t := step.Token
	_, spent := s.spent[t.Jti]
	open := s.kinds["restart"] || t.Exp <= s.highestFloor
	switch {
	case s.clock >= t.Exp+s.leeway:
	case spent && open: // ADM-16 and ADM-17 fix the code and not the detail
		outcome, s.hardened = object{"$prefix": "4101 "}, true
	case spent:
		s.hardened = s.hardened || s.kinds["clock"]
	case open: // a host may refuse an unspent token from before a restart, or below its floor
		s.unfit = true
	default:
		s.spent[t.Jti] = t.Exp
	}
	// ADM-20 lets a host refuse to open a session again, now or at start.
	s.unfit = s.unfit || step.Check == 0 && slices.Contains(s.words, fmt.Sprint("end", t.Sid))
	s.outcomes = append(s.outcomes, outcome)
}

func (s *story) signature() string {
	kinds := maps.Clone(s.kinds)
	maps.DeleteFunc(kinds, func(kind string, on bool) bool { return !on || kind == "open" || kind == "attach" || kind == "stolen" })
	return fmt.Sprint(kinds, s.last.Token.Att, s.last.Check, s.hardened)
}

var faults = map[int]string{
	0: "none",
	3: "the last token has expired, or its jti may have been forgotten",
	4: "the last token is spent",
	5: "the last token comes under another ephemeral key",
	6: "the last token does not fit the state of its session",
	9: "the last token names another person's session user",
}

func (s *story) vector() vectors.Vector {
	v := vectors.Vector{
		ID: "admission/model/" + strings.Join(s.words, "-"), Kind: "admission", Roles: []string{"host"},
		Requirements: []string{"ADM-14"}, Level: vectors.Base, Fault: faults[s.last.Check],
	}
	if s.last.Check != 0 {
		v.Requirements[0] = fmt.Sprint("ADM-", s.last.Check)
	}
	if s.hardened {
		v.Level, v.Requirements = vectors.Hardened, append(v.Requirements, s.hardenedRule())
	}
	var steps []object
	for _, step := range s.steps {
		steps = append(steps, vectorStep(step))
	}
	v.Input, v.Expected = must.Get(json.Marshal(object{"steps": steps})), must.Get(json.Marshal(object{"outcomes": s.outcomes}))
	return v
}

func (s *story) hardenedRule() string {
	switch {
	case s.kinds["restart"]:
		return "ADM-16"
	case s.highestFloor > 0:
		return "ADM-17"
	}
	return "ADM-15"
}

func vectorStep(step admissionStep) object {
	switch step.Do {
	case "Present":
		r := step.Token.request()
		return object{"op": "present", "session_id": r.Session, "token": r.Token, "ephemeral_public": hex.EncodeToString(r.Ephemeral[:])}
	case "Start":
		return object{"op": "start", "session_id": id("session", step.Token.Sid)}
	case "End":
		return object{"op": "end", "session_id": id("session", step.Sid)}
	case "SetClock":
		return object{"op": "clock", "now_ms": at(step.Now).UnixMilli()}
	case "SetLeeway":
		return object{"op": "leeway", "leeway_ms": ticks(step.Leeway).Milliseconds()}
	}
	return object{"op": "restart"}
}
