package protocol

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// Extensions is a list of extensions: their names, joined by commas (EXT-1).
// The zero value is the empty list.
type Extensions string

// The extensions. Each is a list of one name.
const (
	ExtResume   Extensions = "resume"    // device and host: flow control, signs of life and resumption
	ExtTerminal Extensions = "terminal"  // device and host: the terminal's type and locale
	ExtScreen   Extensions = "screen"    // device and host: a replay draws the screen that was left
	ExtExec     Extensions = "exec"      // device and host: a command on pipes
	ExtExecPTY  Extensions = "exec-pty"  // device and host: a command on a PTY
	ExtLock     Extensions = "lock"      // device and host, host and server: owners vouch for openings and host keys
	ExtEndedAck Extensions = "ended-ack" // host and server: session.ended is acknowledged
	ExtLimits   Extensions = "limits"    // host and server: limits for each host
)

// ExtensionsHeader is the HTTP header that carries an offer.
const ExtensionsHeader = "Bothy-Extensions"

const maxExtensions = 16

var extensionName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,31}$`)

// ErrExtensions marks an answer that is no list of extensions, or names one that was not offered (EXT-6).
var ErrExtensions = errors.New("not a list of the extensions that were offered")

// Valid reports whether e may travel, which the empty list may not.
func (e Extensions) Valid() bool {
	names := strings.SplitN(string(e), ",", maxExtensions+1)
	for i, name := range names {
		if i == maxExtensions || !extensionName.MatchString(name) || slices.Contains(names[:i], name) {
			return false
		}
	}
	return true
}

// Has reports whether e holds the one name.
func (e Extensions) Has(name Extensions) bool {
	for held := range strings.SplitSeq(string(e), ",") {
		if held == string(name) {
			return name != ""
		}
	}
	return false
}

// Exec returns the kind of session that e asks for: [ExtExec], [ExtExecPTY], or none (EXE-5).
func (e Extensions) Exec() Extensions {
	for _, kind := range []Extensions{ExtExec, ExtExecPTY} {
		if e.Has(kind) {
			return kind
		}
	}
	return ""
}

// Answers reports whether e holds no name that is not in the offer (EXT-6).
func (e Extensions) Answers(offer Extensions) bool { return Offer(e).Answer(offer) == e }

// UnmarshalText refuses what is no list of extensions.
func (e *Extensions) UnmarshalText(text []byte) error {
	if !Extensions(text).Valid() {
		return ErrExtensions
	}
	*e = Extensions(text)
	return nil
}

// An Offer is what a peer has sent as its list of extensions. One that is no
// list counts as no offer (EXT-5).
type Offer string

// OfferIn returns the offer in the values of a request's [ExtensionsHeader].
func OfferIn(values []string) Offer {
	if len(values) != 1 {
		return ""
	}
	return Offer(values[0])
}

// Answer returns the offered names that are also spoken, in the offer's order.
func (o Offer) Answer(spoken Extensions) Extensions {
	if !Extensions(o).Valid() {
		return ""
	}
	names := slices.DeleteFunc(strings.Split(string(o), ","), func(name string) bool { return !spoken.Has(Extensions(name)) })
	return Extensions(strings.Join(names, ","))
}

// UnmarshalJSON takes any value but a string for no offer.
func (o *Offer) UnmarshalJSON(value []byte) error {
	if json.Unmarshal(value, (*string)(o)) != nil {
		*o = ""
	}
	return nil
}
