// Package protocol holds the vocabulary of bothy-terminal/1: IDs, keys, strict
// JSON, close codes, fingerprints and one-time codes. Neither it nor the
// packages below it do any I/O or read a clock to decide anything.
//
// Package channel is the Noise channel, and frame what travels in it. Package
// message has the WebSocket texts, and api the HTTP bodies. Packages token and
// dpop have the signed objects, on top of jws. Package admission is a host's
// decision on a handshake.
//
// Comments cite the requirements of the specification by ID, such as CHN-2.
package protocol

import (
	"regexp"
	"strings"
)

const (
	// Name begins every prologue.
	Name = "bothy-terminal/1"
	// Version is the protocol_version of every identify.
	Version = 1
	// Noise names the end-to-end channel (CHN-1).
	Noise = "Noise_NK_25519_ChaChaPoly_SHA256"
	// MaxNoiseMessage bounds a binary WebSocket message (CHN-9).
	MaxNoiseMessage = 65535
)

// A Role is one of the three parties.
type Role string

// The roles.
const (
	Device Role = "device"
	Host   Role = "host"
	Server Role = "server"
)

// A ProfileKind says what a profile starts.
type ProfileKind string

// The kinds of profile.
const (
	KindShell   ProfileKind = "shell"
	KindCommand ProfileKind = "command"
	KindClaude  ProfileKind = "claude"
)

// Valid reports whether the specification defines k.
func (k ProfileKind) Valid() bool { return k == KindShell || k == KindCommand || k == KindClaude }

// LLMCredentials is an owner's declaration of whose LLM login a host holds.
type LLMCredentials string

// The declarations.
const (
	LLMNone         LLMCredentials = "none"
	LLMPersonal     LLMCredentials = "personal"
	LLMOrganization LLMCredentials = "organization"
)

// Valid reports whether the specification defines c.
func (c LLMCredentials) Valid() bool { return c == LLMNone || c == LLMPersonal || c == LLMOrganization }

// MaxName bounds the name of a profile or a session user, a code and a version.
const MaxName = 64

var (
	profileName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)
	sessionUser = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)
	code        = regexp.MustCompile(`^[a-z0-9_]+$`)
	semVer      = regexp.MustCompile(strings.NewReplacer(
		"NUM", `(0|[1-9]\d*)`, "PRE", `(0|[1-9]\d*|\d*[A-Za-z-][\dA-Za-z-]*)`, "BUILD", `[\dA-Za-z-]+`,
	).Replace(`^NUM\.NUM\.NUM(-PRE(\.PRE)*)?(\+BUILD(\.BUILD)*)?$`))
)

// ValidProfileName reports whether s may name a profile.
func ValidProfileName(s string) bool { return len(s) <= MaxName && profileName.MatchString(s) }

// ValidSessionUser reports whether s may name a session user.
func ValidSessionUser(s string) bool { return len(s) <= MaxName && sessionUser.MatchString(s) }

// ValidCode reports whether s has the form of a machine-readable code.
func ValidCode(s string) bool { return len(s) <= MaxName && code.MatchString(s) }

// ValidVersion reports whether s is a semantic version.
func ValidVersion(s string) bool { return len(s) <= MaxName && semVer.MatchString(s) }
