package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
)

// maxPlaces is two login files, two files of settings, and the agent.
const maxPlaces = 5

var removals = map[probe.PlaceKind]string{
	probe.InFile:     "delete %s",
	probe.BesideMCP:  "take all but the MCP secrets out of %s",
	probe.BehindLink: "delete the link %s, and leave what it leads to",
	probe.InSettings: "take a subscription's token out of %s",
}

// Logins implements [machine.Adviser] (HST-46).
func (d *Doctor) Logins(ctx context.Context, llm protocol.LLMCredentials, user string, remove bool) (steps []string, err error) {
	aside := d.twin() // d may be in the middle of a run
	aside.people, _ = aside.checkUsers()
	switch {
	case !slices.ContainsFunc(aside.people, func(p *person) bool { return p.Name == user }):
		return nil, fmt.Errorf("%q is not a session user", user)
	case llm == protocol.LLMPersonal:
		return nil, fmt.Errorf("%s may keep a login, because this host is declared as %s", user, llm)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	programs := aside.checkPrograms(llm) // HST-43
	request := probe.LoginsRequest{Agent: probe.Agent{Path: programs.claudeBin, SearchPath: programs.searchPath}, Remove: remove}
	places, err := probe.Logins.Ask(ctx, d.Helpers, user, request)
	if errors.Is(err, machine.ErrPeerMismatch) {
		d.metInTrial.Store(user, impostor(user, err))
	}
	if err != nil {
		return nil, fmt.Errorf("in the account %s: %s", user, printable(err.Error()))
	}
	for _, place := range places[:min(len(places), maxPlaces)] {
		step := "run claude auth logout"
		if format, inFile := removals[place.Kind]; inFile {
			step = fmt.Sprintf(format, printable(place.Path))
		}
		steps = append(steps, step)
	}
	return steps, nil
}
