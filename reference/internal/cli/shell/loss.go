package shell

import (
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/cli/tty"
)

// A doubt is how sure it is that input was lost.
type doubt int

const (
	noDoubt doubt = iota
	unconfirmed
	notSent
)

var warnings = map[doubt]string{
	unconfirmed: "WARNING: your last input before the connection broke may not have arrived.",
	notSent:     "WARNING: the connection ended or was down, and some input was not sent.",
}

// pasteInDoubt is how long a paste may still be on its way. Output shows nothing: a part of the paste can cause it.
const pasteInDoubt = 2 * time.Minute

// A loss keeps the warning about lost input until the person has had it in sight.
type loss struct {
	mu         sync.Mutex
	unanswered bool // no output has followed the latest input
	pasted     time.Time
	due        doubt // to be shown after each repaint
	shown      bool
	worst      doubt
}

func (l *loss) note(d doubt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.due, l.worst, l.shown = max(l.due, d), max(l.worst, d), false
}

func (l *loss) sending(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unanswered = true; n >= tty.PasteSize {
		l.pasted = time.Now()
	}
	if l.shown { // whoever types has the screen in sight
		l.due, l.shown = noDoubt, false
	}
}

func (l *loss) answered() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unanswered = false
}

// broke notes that the stream was cut off. Version 1 acknowledges no input.
func (l *loss) broke() {
	l.mu.Lock()
	inDoubt := l.unanswered || time.Since(l.pasted) < pasteInDoubt
	l.unanswered, l.pasted, l.shown = false, time.Time{}, false
	l.mu.Unlock()
	if inDoubt {
		l.note(unconfirmed)
	}
}

func (l *loss) warnAfterRepaint(t *tty.Terminal) {
	l.mu.Lock()
	due := l.due
	l.shown = true
	l.mu.Unlock()
	if due != noDoubt {
		t.Say("\nbothy: %s Check the line before you press Enter.", warnings[due])
	}
}

// warnAtEnd repeats the warning, since a full-screen program may have drawn over it.
func (l *loss) warnAtEnd(t *tty.Terminal) {
	l.mu.Lock()
	worst := l.worst
	l.mu.Unlock()
	if worst != noDoubt {
		t.Say("\nbothy: %s", warnings[worst])
	}
}
