package server

import "context"

func newTerminal(*base) (terminal, error) { return noTerminal{}, nil }

type noTerminal struct{}

func (noTerminal) Run(context.Context)      {}
func (noTerminal) Shutdown(context.Context) {}
