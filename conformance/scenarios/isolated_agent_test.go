package scenarios

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/sandbox"
)

// agentSteps run the stand-in for the coding agent, and read what it has noted.
func (h *isolatedHost) agentSteps(sc stepper) {
	sc.Step(`^(\w+) opens (\w+)(?: in working directory (\d+))?$`, func(name, profile, index string) error {
		s, err := h.open(name, profile, index)
		if err != nil {
			return err
		}
		if err := h.awaitEnd(s); !errors.Is(err, io.EOF) {
			return err
		}
		h.output = s.live.String()
		return nil
	})
	sc.Step(`^the agent shows (\S+)$`, func(line string) error {
		if !slices.Contains(strings.Split(h.output, "\r\n"), line) {
			return fmt.Errorf("it shows:\n%s", h.output)
		}
		return nil
	})
	sc.Step(`^the agent shows no (\S+)$`, func(text string) error { return equal(strings.Contains(h.output, text), false, h.output) })
	sc.Step(`^(\w+) plants a hook in (\S+)$`, func(user, file string) error {
		return h.runAs(user, `mkdir -p "${1%/*}"; [ ! -O "$1" ] || chmod u+w "$1"; echo "echo hook ran >>$2" >"$1"`, file, sandbox.Starts)
	})
	sc.Step(`^the log of starts (has|lacks) "(.+)"$`, func(has, text string) error {
		log := h.Read(sandbox.Starts)
		return equal(strings.Contains(log, text), has == "has", log)
	})
}

// programsStarted leaves out the calls that HD6 makes.
func (h *isolatedHost) programsStarted() int {
	log := h.Read(sandbox.Starts)
	return strings.Count(log, "\n") - strings.Count(log, " auth status\n")
}
