package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/vectors"
)

const none = "none"

// file collects vectors. Its roles and rules apply to those added from then on.
type file struct {
	kind, roles, rules string
	extension          string
	shared             obj
	vectors            []*vectors.Vector
}

// add appends a vector. A fault that begins with "none: " says what a faultless vector shows.
func (f *file) add(id, fault string, input, expected obj) entry {
	v := &vectors.Vector{
		ID: f.kind + "/" + id, Kind: f.kind, Level: vectors.Base, Fault: fault,
		Roles: strings.Fields(f.roles), Requirements: strings.Fields(f.rules),
		Input: marshal(input), Expected: marshal(expected),
	}
	if f.extension != "" {
		v.Level, v.Extension = vectors.Extension, f.extension
	}
	if about, ok := strings.CutPrefix(fault, "none: "); ok {
		v.Fault, v.About = none, about
	}
	f.vectors = append(f.vectors, v)
	return entry{v}
}

// judge adds a vector whose result is only whether the input is accepted, as a faultless one is.
func (f *file) judge(id, fault string, input obj) entry {
	return f.add(id, fault, input, obj{"ok", faultless(fault)})
}

func faultless(fault string) bool { return strings.HasPrefix(fault, "none: ") }

type entry struct{ *vectors.Vector }

func (e entry) cite(rules string) entry {
	e.Requirements = append(e.Requirements, strings.Fields(rules)...)
	return e
}

func (e entry) hardened() entry {
	e.Level = vectors.Hardened
	return e
}

func (f *file) encode() []byte {
	top := obj{"format", vectors.Format, "version", vectors.Version}
	if f.shared != nil {
		top = top.with("shared", f.shared)
	}
	var out bytes.Buffer
	must.Do(json.Indent(&out, marshal(top.with("vectors", f.vectors)), "", "  "))
	return append(out.Bytes(), '\n')
}

// obj is a JSON object that keeps its order: name, value, name, value.
type obj []any

// with returns a copy in which the given members are replaced or appended.
func (o obj) with(members ...any) obj {
	o = slices.Clone(o)
	for i := 0; i < len(members); i += 2 {
		if at := o.index(members[i]); at >= 0 {
			o[at+1] = members[i+1]
		} else {
			o = append(o, members[i:i+2]...)
		}
	}
	return o
}

func (o obj) without(name string) obj {
	at := o.index(name)
	return slices.Delete(slices.Clone(o), at, at+2)
}

// plus appends members even if their names are taken.
func (o obj) plus(members ...any) obj { return slices.Concat(o, members) }

func (o obj) get(name string) any { return o[o.index(name)+1] }

func (o obj) index(name any) int {
	for i := 0; i < len(o); i += 2 {
		if o[i] == name {
			return i
		}
	}
	return -1
}

func (o obj) String() string { return string(marshal(o)) }

func (o obj) MarshalJSON() ([]byte, error) {
	var members []string
	for i := 0; i < len(o); i += 2 {
		members = append(members, fmt.Sprintf("%s:%s", marshal(o[i]), marshal(o[i+1])))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// raw is JSON text that is written as it stands.
type raw = json.RawMessage

func marshal(v any) raw {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	must.Do(encoder.Encode(v))
	return bytes.TrimSpace(out.Bytes())
}

// long is the number of bytes beyond which a value is not written out.
const long = 1024

// in gives bytes for an input. A long value must be mostly one byte repeated in its middle.
func in(b []byte) any {
	if len(b) <= long {
		return hexOf(b)
	}
	from, to := len(b)/2, len(b)/2
	for from > 0 && b[from-1] == b[len(b)/2] {
		from--
	}
	for to < len(b) && b[to] == b[len(b)/2] {
		to++
	}
	return obj{"$join", []any{hexOf(b[:from]), []any{hexOf(b[from : from+1]), to - from}, hexOf(b[to:])}}
}

// out gives bytes for an expected result.
func out(b []byte) any {
	if len(b) <= long {
		return hexOf(b)
	}
	return obj{"$sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(hexOf(b))))}
}

// slug turns a name of the protocol into a word of an ID.
func slug(name string) string { return strings.NewReplacer("_", "-", ".", "-").Replace(name) }
