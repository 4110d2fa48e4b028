package scrollback

import "bothy.example/terminal/internal/screen"

const (
	// maxUnseen is how far the model may lag. It takes output in batches, so an echo
	// costs it nothing, and most lines of bulk output never have to be put on its screen.
	maxUnseen = 64 << 10
	// maxHistory keeps the pause short in which the history drops its oldest lines.
	maxHistory = 8 << 20
)

// A model is a [screen.Screen].
type model interface {
	Write(p []byte)
	Resize(cols, rows int)
	Dump() []byte
}

// follow comes before p goes into the ring, which holds what is unseen.
func (b *Buffer) follow(p []byte) {
	if b.unseen+len(p) <= min(b.limit, maxUnseen) {
		b.unseen += len(p)
	} else {
		b.withModel(func(m model) { m.Write(p) })
	}
}

// withModel brings the model up to date, and uses it. It reads hostile bytes,
// so a fault in it costs this session its screen, and nobody anything more.
func (b *Buffer) withModel(use func(model)) {
	if b.model == nil {
		return
	}
	defer func() {
		if recover() != nil { // the value may hold output, so it goes nowhere
			b.model = nil
			b.failed()
		}
	}()
	if b.unseen > 0 {
		b.model.Write(b.Recent(b.unseen, b.unseen))
		b.unseen = 0
	}
	use(b.model)
}

// Resize says that the output from now on is for a window of this size.
func (b *Buffer) Resize(cols, rows int) {
	b.cols, b.rows = cols, rows
	b.fits = cols <= screen.MaxCols && rows <= screen.MaxRows
	b.withModel(func(m model) { m.Resize(cols, rows) })
}

// Screen returns output that gives a fresh terminal the state of this one (SCR-2), or nil if that is not known (SCR-7).
func (b *Buffer) Screen() (dump []byte) {
	if b.fits {
		b.withModel(func(m model) { dump = m.Dump() })
	}
	return dump
}
