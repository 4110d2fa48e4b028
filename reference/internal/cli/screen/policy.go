package screen

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// A CSI sequence's kind is its prefix, intermediate and final bytes. Drawing
// passes always, a query only when it is live, and any other kind never.
var (
	drawing = set("@ A B C D E F G H I J K L M P S T X Z ` a b d e f g h l m r s u " +
		"?h ?l ?J ?K ?s ?r >m >n >u <u =u !p _q \"q _@ _A '} '~ $r $t $v $x $z ${ *x #{ #}")
	queries = set("c n >c =c ?n >q $p ?$p ?u ?m")

	// Of the window operations these ask for a size, and push or pop the title.
	// Others report the title (DEV-26), or move and resize the window.
	sizeQuery  = regexp.MustCompile(`^\[(14|16|18)t$`)
	titleStack = regexp.MustCompile(`^\[2[23](;[012]){0,2}t$`)
	// Modes 2 and 38 make the terminal a VT52 or a Tektronix, which reads sequences differently.
	otherTerminal = regexp.MustCompile(`^\[\?([0-9:;]*[:;])?0*(2|38)([:;][0-9:;]*)?[hl]$`)
)

// set reads kinds that are separated by spaces, with _ for a space.
func set(kinds string) map[string]bool {
	members := map[string]bool{}
	for kind := range strings.FieldsSeq(kinds) {
		members[strings.ReplaceAll(kind, "_", " ")] = true
	}
	return members
}

func (f *Filter) csi(cmd ansi.Cmd, params ansi.Params) {
	var buffer [maxSequence]byte
	kind := buffer[:0]
	if len(f.sequence) > maxSequence || f.sequence[0] != '[' {
		return
	}
	for _, b := range f.sequence[1:] {
		if b < '0' || b > ';' {
			kind = append(kind, b)
		}
	}
	switch {
	case cmd.Prefix() == '?' && otherTerminal.Match(f.sequence):
	case !f.mayAsk() && string(kind) == "?h" && f.sequence[1] == '?':
		f.modes.csi(cmd, params)
		f.passWithoutReports()
	case drawing[string(kind)], cmd == 't' && titleStack.Match(f.sequence):
		f.modes.csi(cmd, params)
		f.pass()
	case f.mayAsk() && (queries[string(kind)] || sizeQuery.Match(f.sequence)):
		f.pass()
	}
}

// esc passes cursor, tab, keypad, line size and character set sequences. It
// leaves out ESC % @, after which bytes inside UTF-8 characters would be controls.
func (f *Filter) esc(cmd ansi.Cmd) {
	switch len(f.sequence) {
	case 1:
		if !strings.ContainsRune("6789=>DEHMNOcno|}~", rune(cmd.Final())) {
			return
		}
	case 2:
		if !strings.ContainsRune("#()*+", rune(cmd.Intermediate())) {
			return
		}
	default:
		return
	}
	f.modes.esc(cmd)
	f.pass()
}

func (f *Filter) pass() { f.out = append(append(f.out, ansi.ESC), f.sequence...) }

// osc writes an allowed string out anew, since terminals differ on what ends one.
func (f *Filter) osc(_ int, data []byte) {
	number, payload, _ := strings.Cut(string(data), ";")
	if text := notification(number, payload); text != "" {
		if f.allow.Notifications && !f.suspect && f.notified.Allow() {
			f.passOSC([]byte(text))
		}
		return
	}
	if len(data) >= maxString || bytes.ContainsFunc(data, unicode.IsControl) || !utf8.Valid(data) {
		return
	}
	if f.allowsOSC(number, strings.Contains(payload, "?")) {
		f.modes.osc(number, payload)
		f.passOSC(data)
	}
}

func (f *Filter) passOSC(data []byte) {
	f.out = append(append(append(f.out, ansi.ESC, ']'), data...), ansi.ESC, '\\')
}

func (f *Filter) allowsOSC(number string, query bool) bool {
	switch number {
	case "0", "1", "2", "104", "110", "111", "112", "133": // titles, colour resets, prompt marks
		return true
	case "4", "10", "11", "12": // colours
		return !query || f.mayAsk()
	case "8":
		return f.allow.Links
	case "52":
		return f.allow.Clipboard && !query && !f.suspect
	}
	return false
}
