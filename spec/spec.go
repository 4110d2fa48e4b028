// Package spec embeds the chapters of the bothy-terminal/1 specification and
// gives their requirements, so that a tool can quote the rule that it checks.
package spec

import (
	"embed"
	"slices"
	"sync"
)

// FS holds the chapters and README.md.
//
//go:embed *.md openapi.yaml
var FS embed.FS

// Role is a party that a requirement binds.
type Role string

// The three roles of the protocol.
const (
	Device Role = "device"
	Host   Role = "host"
	Server Role = "server"
)

// Level says whether conformance depends on a requirement.
type Level string

// An implementation conforms when it meets Base. Hardened is reported apart,
// and Extension binds only those who speak the extension of the rule's chapter.
const (
	Base      Level = "base"
	Hardened  Level = "hardened"
	Extension Level = "extension"
)

// Requirement is one numbered rule.
type Requirement struct {
	ID       string
	Roles    []Role
	Level    Level
	Must     bool   // the text says MUST or MUST NOT, not only SHOULD or MAY
	Text     string // Markdown on one line, with links reduced to their words
	Untested string // why no test is possible, if the chapter says so
	File     string // the chapter, a name in FS
	Line     int
}

// Binds reports whether the requirement applies to role.
func (r Requirement) Binds(role Role) bool { return slices.Contains(r.Roles, role) }

// A fault in the embedded chapters fails this package's tests and `make trace`.
var embedded = sync.OnceValue(func() []Requirement {
	all, _ := Parse(FS)
	return all
})

// Requirements returns every requirement, in the order of the chapters.
func Requirements() []Requirement { return slices.Clone(embedded()) }

// Lookup returns the requirement with this ID.
func Lookup(id string) (Requirement, bool) {
	all := embedded()
	if i := slices.IndexFunc(all, func(r Requirement) bool { return r.ID == id }); i >= 0 {
		return all[i], true
	}
	return Requirement{}, false
}
