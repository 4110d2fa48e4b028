// Package lockview says who is trusted and until when, alike for bothy lock status and the host's doctor.
package lockview

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/lock"
)

// Notice is how long before an expiry the warnings begin.
const Notice = 14 * 24 * time.Hour

// A Line is one lock key, device or host.
type Line struct {
	Kind    string    `json:"kind"`
	Name    string    `json:"name"`
	Code    lock.Code `json:"code,omitzero"`
	Scope   string    `json:"scope,omitzero"`
	Expires time.Time `json:"expires_at,omitzero"`
}

// OfDevice describes a device's entry.
func OfDevice(d lock.Device) Line {
	var accounts []string
	for _, a := range d.Accounts {
		if a.Host != nil {
			a.Osu += "@" + *a.Host
		}
		accounts = append(accounts, a.Osu)
	}
	return Line{"device", d.Name, d.Code, strings.Join(accounts, ", "), expiry(d.Exp)}
}

// OfHost describes a host's entry.
func OfHost(h lock.Host) Line {
	line := Line{Kind: "host", Name: h.Name, Expires: expiry(h.Exp)}
	if h.Exposed {
		line.Scope = "exposed to the server"
	}
	return line
}

// expiry stays within the years that a date can be written with.
func expiry(exp int64) time.Time { return time.Unix(min(exp, 253402128000), 0).UTC() }

func keys(t lock.Trust) (lines []Line) {
	for _, k := range t.Keys {
		lines = append(lines, Line{Kind: "key", Name: k.Name, Code: k.Code})
	}
	return lines
}

// All lists the whole trust.
func All(t lock.Trust) []Line {
	lines := keys(t)
	for _, d := range t.Devices {
		lines = append(lines, OfDevice(d))
	}
	for _, h := range t.Hosts {
		lines = append(lines, OfHost(h))
	}
	return lines
}

// OnHost lists what bears on the host with this key.
func OnHost(t lock.Trust, key protocol.Bytes32, now time.Time) (lines []Line, warnings []string) {
	lines = keys(t)
	for _, d := range t.Devices {
		if osu, applies := t.AccountOn(d, key); applies {
			d.Accounts = []lock.Account{{Osu: osu}}
			lines = append(lines, OfDevice(d))
		}
	}
	for _, h := range t.Hosts {
		if h.NoisePublicKey == key {
			lines = append(lines, OfHost(h))
			return lines, Warnings(now, lines...)
		}
	}
	return lines, append(Warnings(now, lines...), "No owner has signed this host's key, so devices refuse it. An owner runs: bothy lock sign-host")
}

// Warnings tells of the entries that have expired, or soon will.
func Warnings(now time.Time, lines ...Line) (warnings []string) {
	for _, l := range lines {
		if l.Expires.IsZero() || l.Expires.Sub(now) > Notice {
			continue
		}
		verb := "expires"
		if !now.Before(l.Expires) {
			verb = "expired"
		}
		warnings = append(warnings, fmt.Sprintf("The signature of the %s %q %s on %s. An owner extends it with bothy lock renew.", l.Kind, l.Name, verb, l.until()))
	}
	return warnings
}

func (l Line) until() string {
	if l.Expires.IsZero() {
		return "-"
	}
	return l.Expires.Local().Format("2006-01-02 15:04")
}

// Print writes a table. Names are an owner's text, so their control characters are escaped.
func Print(w io.Writer, lines []Line) {
	plain := func(text string) string { quoted := strconv.Quote(cmp.Or(text, "-")); return quoted[1 : len(quoted)-1] }
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KIND\tNAME\tUNTIL\tFOR\tCODE")
	for _, l := range lines {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", l.Kind, plain(l.Name), l.until(), plain(l.Scope), plain(string(l.Code)))
	}
	_ = table.Flush()
}
