package shell

import (
	"errors"
	"fmt"
	"io"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/frame"
)

var errGap = errors.New("the connection broke, and the host cannot go on where the output stopped: the output is incomplete")

// show writes the output until the terminal ends, and returns how it did.
func (s *Shell) show(remote *device.Terminal, n *notices) error {
	var out io.Writer = s.Terminal.Out
	if n.display != nil {
		out = n.display
	}
	for {
		o, err := remote.Next()
		switch {
		case err != nil:
			return err
		case o.Type == frame.Data:
			if _, err := out.Write(o.Data); err != nil {
				return fmt.Errorf("writing the output: %w", err)
			}
		case o.Gap && !n.person: // a script would take the replay for new output
			return errGap
		case n.display == nil:
		case o.Type == frame.ReplayBegin:
			n.beginReplay(o.Gap)
		case o.Type == frame.ReplayEnd:
			n.endReplay()
		}
	}
}
