package main

import (
	"context"
	"encoding/hex"
	"errors"
	"io"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/frame"
)

// A process reports on a command without a PTY.
type process struct {
	*device.Process
	reporter *resuming // it has no terminal
}

// registerExec puts these ops before those of a terminal.
func (d *deviceAdapter) registerExec(ops map[string]op) {
	overlay(ops, func() bool { return d.process != nil }, map[string]op{
		"write": with(func(_ int64, m struct{ Data hexBytes }) (any, error) {
			p := d.process
			return p.reporter.inTurn(func() error { _, err := p.Write(m.Data); return err }), nil
		}),
		"eof": func(request) (any, error) {
			p := d.process
			return p.reporter.inTurn(func() error { p.EndInput(); return nil }), nil
		},
		"signal": with(func(_ int64, m struct{ Signal frame.SignalNumber }) (any, error) {
			return nil, d.process.Signal(m.Signal)
		}),
		"shut": with(func(_ int64, m struct{ Stream frame.Stream }) (any, error) { return nil, d.process.Shut(m.Stream) }),
	})
}

func (d *deviceAdapter) exec(id int64, m attempt) any {
	r, reply := d.newResuming(id)
	p, err := d.client.Exec(context.Background(), m.Host, device.ExecOptions{
		Options: m.options(), Command: string(m.Command), OnStatus: func(s device.Status) { r.status(nil, s) },
	})
	if err != nil {
		d.send(failure(id, err))
		return nil
	}
	if d.process = (&process{p, r}); p.Status().Cause == nil {
		r.linked()
	}
	go d.process.report()
	return reply
}

func (p *process) report() {
	r := p.reporter
	defer r.linked()
	for {
		stream, data, err := p.Next()
		r.pass()
		switch code, exited := p.ExitCode(); {
		case err == nil:
			r.send(object{"id": r.id, "event": "data", "data": hex.EncodeToString(data), "stderr": stream == frame.Stderr})
		case exited && errors.Is(err, io.EOF):
			r.send(object{"id": r.id, "event": "end", "exit_code": code})
			return
		default:
			r.send(failure(r.id, err))
			return
		}
	}
}
