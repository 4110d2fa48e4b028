package screen

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const batch = 64 << 10

func repeated(unit string, size int) []byte { return []byte(strings.Repeat(unit, size/len(unit))) }

// The worst that a program can print, for each kind of work.
var hostile = map[string]string{
	"repeats":          "x\x1b[65535b",
	"inserted repeats": "\x1b[4h\rx\x1b[65535b",
	"clears":           "\x1b[2J",
	"resets":           "\x1bc",
	"pages":            "\x1b[?47h\x1b[?47l",
	"scrolls":          "\x1b[65535S\x1b[65535L",
	"coloured scrolls": "\x1b[48;2;1;2;3m" + strings.Repeat("\x1b[999S", 50),
	"tabs":             "\x1b[3g\r\x1b[65535I",
	"far column":       "\x1b[41m\x1b[999Gx\nx\nx\nx\n",
	"fills":            "\x1b#8",
	"columns":          "\x1b[ A",
	"side margins":     "\x1b[?69h\x1b[2s\x1b[999;2H\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n",
	"marks":            "\u0301",
	"stacks":           "\x1b[22t\x1b[>1u",
	"endless line":     "x",
}

func write(b *testing.B, cols, rows int, output []byte) {
	s := New(cols, rows, 1<<20)
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		s.Write(output)
	}
}

func BenchmarkWrite(b *testing.B) {
	line := strings.Repeat("abcd", 19)
	for _, c := range [][2]string{
		{"lines", line + "\r\n"},
		{"raw lines", line + "\n"},
		{"yes", "y\r\n"},
		{"one line", line},
		{"colours", "\x1b[32ma line of coloured output\x1b[0m and some more\r\n"},
		{"colours left on", "\x1b[32ma line of coloured output\x1b[33m and some more\r\n"},
		{"Japanese", "日本語の行がここにあります\r\n"},
		{"full screen", "\x1b[12;40H\x1b[1;38;5;200m42.0\x1b[m\x1b[K"},
	} {
		b.Run(c[0], func(b *testing.B) { write(b, 132, 50, repeated(c[1], batch)) })
	}
}

// One operation is a batch of the host, for which it holds the session's lock.
func BenchmarkHostile(b *testing.B) {
	for name, unit := range hostile {
		b.Run(name, func(b *testing.B) { write(b, 65535, 65535, repeated(unit, batch)) })
	}
	link := "\x1b]8;;" + strings.Repeat("a", 4000) + "\a"
	b.Run("linked lines", func(b *testing.B) { write(b, 65535, 65535, append([]byte(link), repeated("x\n", batch-len(link))...)) })
}

func heapInUse() int {
	runtime.GC()
	runtime.GC() // the first only queues what package unique lets go of
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

// held returns the memory of a screen after some output.
func held(cols, rows int, output []byte) int {
	before := heapInUse()
	s := New(cols, rows, 1<<20)
	for part := range slices.Chunk(output, batch) {
		s.Write(part)
	}
	defer runtime.KeepAlive(s)
	defer runtime.KeepAlive(output)
	return heapInUse() - before
}

func BenchmarkIdle(b *testing.B) {
	var full []byte
	for y := range 50 {
		full = fmt.Appendf(full, "\x1b[%dH\x1b[38;5;%dm%s", y+1, y, repeated("x", 200))
	}
	for name, output := range map[string][]byte{"prompt": []byte("$ "), "both pages full": slices.Concat(full, []byte("\x1b[?1049h"), full)} {
		b.Run(name, func(b *testing.B) {
			var size int
			for b.Loop() {
				size = held(200, 50, output)
			}
			if b.ReportMetric(float64(size)/1024, "KiB"); size > 256<<10 {
				b.Error("that is more than an idle session may take")
			}
		})
	}
}
