package scrollback

import (
	"encoding/binary"
	"slices"

	"github.com/charmbracelet/x/ansi/parser"
)

// A snapshot begins with this. Then come the output that restores the scanner's modes, and the screen's dump.
type snapshotHead struct {
	Cols, Rows                  uint16
	Plain, HasModel, Overflowed bool
	State                       parser.State
	Body                        [64]byte
	N, ModesLength              uint16
}

// Size returns the window's size.
func (b *Buffer) Size() (cols, rows int) { return b.cols, b.rows }

// Snapshot returns all that the buffer knows besides the bytes that it holds.
func (b *Buffer) Snapshot() []byte {
	var dump []byte
	b.withModel(func(m model) { dump = m.Dump() })
	modes := b.dropped.modes.restore()
	head, _ := binary.Append(nil, binary.LittleEndian, snapshotHead{ // its size is fixed
		Cols: uint16(b.cols), Rows: uint16(b.rows), Plain: b.plain, HasModel: b.model != nil, Overflowed: b.overflowed,
		State: b.dropped.state, Body: b.dropped.body, N: uint16(b.dropped.n), ModesLength: uint16(len(modes)),
	})
	return slices.Concat(head, modes, dump)
}

// Restore returns the buffer that gave a snapshot while it held these bytes. The rest is as for [New].
func Restore(limit int, snapshot, held []byte, failed func()) (*Buffer, error) {
	var h snapshotHead
	n, err := binary.Decode(snapshot, binary.LittleEndian, &h)
	if err != nil {
		return nil, err
	}
	rest := snapshot[n:]
	modes := rest[:min(int(h.ModesLength), len(rest))]
	b := New(limit, int(h.Cols), int(h.Rows), failed)
	b.ring, b.plain, b.overflowed = slices.Clone(held), h.Plain, h.Overflowed
	b.dropped.scan(modes)
	b.dropped.state, b.dropped.body, b.dropped.n = h.State, h.Body, int(h.N)
	if b.withModel(func(m model) { m.Write(rest[len(modes):]) }); !h.HasModel {
		b.model = nil
	}
	return b, nil
}
