package screen

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxTitles = 10 // on a stack
	maxColour = 64 // bytes of a colour's name
	// The palette has the keys below this. The colours of OSC 10, 11 and 12 have this plus their number.
	paletteSize = 256
)

// window is what the output has set outside the cells.
type window struct {
	titles  [2]title // of OSC 1 and OSC 2
	colours map[int]string
}

type title struct {
	titleText
	stack []titleText
}

type titleText struct {
	text string
	set  bool
}

// osc keeps what a string sets. A string that does something once, or asks, leaves nothing.
func (s *Screen) osc(data []byte) {
	if !utf8.Valid(data) || bytes.ContainsFunc(data, unicode.IsControl) {
		return
	}
	number, payload, _ := strings.Cut(string(data), ";")
	switch n, err := strconv.ParseUint(number, 10, 8); {
	case err != nil:
	case n <= 2:
		for i := range s.window.titles {
			if n == 0 || int(n) == i+1 {
				s.window.titles[i].titleText = titleText{payload, true}
			}
		}
	case n == 8:
		if _, address, _ := strings.Cut(payload, ";"); address == "" {
			payload = ""
		}
		s.link, s.inkStale = newText(payload), true
		s.styles.linkBytes += len(payload)
	default:
		s.window.colour(int(n), strings.Split(payload, ";"))
	}
}

func (w *window) colour(n int, fields []string) {
	switch {
	case n == 4:
		for ; len(fields) >= 2; fields = fields[2:] {
			if index, err := strconv.ParseUint(fields[0], 10, 8); err == nil {
				w.setColour(int(index), fields[1])
			}
		}
	case 10 <= n && n <= 12:
		for i, name := range fields[:min(len(fields), 13-n)] {
			w.setColour(paletteSize+n+i, name)
		}
	case n == 104 && fields[0] == "":
		maps.DeleteFunc(w.colours, func(key int, _ string) bool { return key < paletteSize })
	case n == 104:
		for _, field := range fields {
			if index, err := strconv.ParseUint(field, 10, 8); err == nil {
				delete(w.colours, int(index))
			}
		}
	case 110 <= n && n <= 112:
		delete(w.colours, paletteSize+n-100)
	}
}

func (w *window) setColour(key int, name string) {
	if name == "" || len(name) > maxColour || strings.Contains(name, "?") {
		return
	}
	if w.colours == nil {
		w.colours = map[int]string{}
	}
	w.colours[key] = strings.Clone(name)
}

// stack pushes (22) or pops (23) one title, or with 0 both.
func (w *window) stack(operation, which int) {
	for i := range w.titles {
		switch t := &w.titles[i]; {
		case which != 0 && which != i+1:
		case operation == 22:
			t.stack = append(slices.Delete(t.stack, 0, max(len(t.stack)+1-maxTitles, 0)), t.titleText)
		case operation == 23 && len(t.stack) > 0:
			t.titleText, t.stack = t.stack[len(t.stack)-1], t.stack[:len(t.stack)-1]
		}
	}
}

// append ends each string with ST, since BEL is a bell to a terminal that does not know the string.
func (w *window) append(out []byte) []byte {
	for i, t := range w.titles {
		for _, pushed := range t.stack {
			out = appendIf(out, pushed.set, "\x1b]%d;%s\x1b\\", i+1, pushed.text)
			out = fmt.Appendf(out, "\x1b[22;%dt", i+1)
		}
		out = appendIf(out, t.set, "\x1b]%d;%s\x1b\\", i+1, t.text)
	}
	for _, key := range slices.Sorted(maps.Keys(w.colours)) {
		out = appendIf(out, key < paletteSize, "\x1b]4;%d;%s\x1b\\", key, w.colours[key])
		out = appendIf(out, key >= paletteSize, "\x1b]%d;%s\x1b\\", key-paletteSize, w.colours[key])
	}
	return out
}
