package server

import (
	"context"
	"sync"

	"bothy.example/terminal/reference/internal/server/control"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/node"
	"bothy.example/terminal/reference/internal/server/sessions"
)

type terminalParts struct {
	node     *node.Node
	sessions *sessions.Service
	control  *control.Service
}

func newTerminal(b *base) (terminal, error) {
	n := node.New(node.Parts{Config: b.cfg, DB: b.db, Audit: b.audit, Keys: b.keys, Identity: b.identity, Metrics: b.metrics, Log: b.log})
	h := hosts.New(n, b.router)
	s := sessions.New(n, h, b.router)
	return terminalParts{n, s, control.New(n, h, s, b.router)}, nil
}

func (t terminalParts) Run(ctx context.Context) {
	var work sync.WaitGroup
	work.Go(func() { t.node.KeepLease(ctx, t.sessions.SweepSoon) })
	work.Go(func() { t.sessions.Run(ctx) })
	work.Go(func() { t.control.Run(ctx) })
	work.Wait()
}

func (t terminalParts) Shutdown(ctx context.Context) { t.node.Leave(ctx, t.sessions.Detach) }
