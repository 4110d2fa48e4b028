package main

import (
	"context"
	"encoding/hex"
	"errors"
	"sync"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/frame"
)

var errNoAttachment = errors.New("there is no attachment")

type deviceAdapter struct {
	*link
	config device.Config
	store  *store
	client *device.Client
	gate
	attachment *device.Attachment
	resuming   *resuming                   // in place of the attachment
	process    *process                    // likewise
	confirm    func(device.KeyChange) bool // of the attempt under way
}

// A gate holds the reader of output back during a pause.
type gate struct {
	shut   sync.RWMutex
	paused bool
}

func (g *gate) pause(paused bool) {
	if paused && !g.paused {
		g.shut.Lock()
	} else if !paused && g.paused {
		g.shut.Unlock()
	}
	g.paused = paused
}

func (g *gate) pass() {
	g.shut.RLock()
	g.shut.RUnlock() //nolint:staticcheck // the lock is a gate
}

type size struct{ Cols, Rows uint16 }

type attempt struct {
	size
	Host         protocol.ID       `json:"host_id"`
	Session      protocol.ID       `json:"session_id"`
	Profile      string            `json:"profile"`
	WorkdirIndex *int              `json:"workdir_index"`
	AcceptNewKey bool              `json:"accept_new_key"`
	Command      hexBytes          `json:"command"`
	PTY          bool              `json:"pty"`
	Resume       bool              `json:"resume"`
	Terminal     map[string]string `json:"terminal"`

	HostName string               `json:"host_name"`
	Kind     protocol.ProfileKind `json:"kind"`
}

func (m attempt) options() device.Options {
	return device.Options{Cols: m.Cols, Rows: m.Rows, Profile: m.Profile, WorkdirIndex: m.WorkdirIndex, HostName: m.HostName, Kind: m.Kind, Host: &api.Host{ID: m.Host}}
}

func (d *deviceAdapter) register(ops map[string]op) {
	ops["login"] = with(d.login)
	ops["restart"] = func(request) (any, error) { return nil, d.restart() }
	ops["lock_join"] = with(d.joinLock)
	ops["damage_pins"] = d.damagePins
	ops["pause"] = with(func(_ int64, m struct{ Paused bool }) (any, error) { d.pause(m.Paused); return nil, nil })
	ops["open"] = with(func(id int64, m attempt) (any, error) {
		return d.connect(id, m, (*device.Client).Open, (*device.Client).OpenTerminal, m.Host)
	})
	ops["attach"] = with(func(id int64, m attempt) (any, error) {
		return d.connect(id, m, (*device.Client).Attach, (*device.Client).AttachTerminal, m.Session)
	})
	ops["write"] = attached(d, func(a *device.Attachment, m struct{ Data hexBytes }) error {
		_, err := a.Write(m.Data)
		return err
	})
	ops["resize"] = attached(d, func(a *device.Attachment, m size) error { return a.Resize(m.Cols, m.Rows) })
	ops["close"] = attached(d, func(a *device.Attachment, _ struct{}) error { return a.CloseSession() })
	ops["detach"] = attached(d, func(a *device.Attachment, _ struct{}) error { a.Detach(); return nil })
	ops["close_session"] = with(func(_ int64, m struct {
		Session protocol.ID `json:"session_id"`
		Reason  string      `json:"reason"`
	}) (any, error) {
		if d.client == nil {
			return nil, device.ErrNoLogin
		}
		_, err := d.client.CloseSession(context.Background(), m.Session, m.Reason)
		return nil, err
	})
	d.registerResuming(ops)
	d.registerExec(ops)
}

func attached[Members any](d *deviceAdapter, do func(*device.Attachment, Members) error) op {
	return with(func(_ int64, m Members) (any, error) {
		if d.attachment == nil {
			return nil, errNoAttachment
		}
		return nil, do(d.attachment, m)
	})
}

func (d *deviceAdapter) drop() {
	d.pause(false)
	if d.attachment != nil {
		d.attachment.Detach()
		d.attachment = nil
	}
	if d.resuming != nil {
		d.resuming.terminal.Detach()
		d.resuming = nil
	}
	if d.process != nil {
		go d.process.Close(context.Background()) // its case is over
		d.process = nil
	}
}

type connectFunc func(*device.Client, context.Context, protocol.ID, device.Options) (*device.Attachment, error)

func (d *deviceAdapter) connect(id int64, m attempt, connect connectFunc, resume resumeFunc, target protocol.ID) (any, error) {
	if d.drop(); d.client == nil {
		return nil, device.ErrNoLogin
	}
	d.confirm = func(change device.KeyChange) bool {
		d.send(object{"id": id, "event": "key_changed", "pinned": change.Pinned.KeyFingerprint, "offered": change.Offered.KeyFingerprint})
		return m.AcceptNewKey
	}
	if len(m.Command) > 0 && !m.PTY {
		return d.exec(id, m), nil
	}
	if m.Resume {
		return d.resume(id, m, resume, target), nil
	}
	a, err := connect(d.client, context.Background(), target, m.options())
	if err != nil {
		d.send(failure(id, err))
		return nil, nil
	}
	d.attachment = a
	go d.report(id, a)
	return nil, nil
}

// report reads on after exit, so that whatever the library delivers then is seen.
func (d *deviceAdapter) report(id int64, a *device.Attachment) {
	for replay := false; ; {
		f, err := a.Next()
		d.pass()
		if code, exited := a.ExitCode(); err != nil && exited {
			d.send(object{"id": id, "event": "end", "exit_code": code})
			return
		} else if err != nil {
			d.send(failure(id, err))
			return
		}
		switch f.Type {
		case frame.Data:
			d.send(object{"id": id, "event": "data", "data": hex.EncodeToString(f.Data), "replay": replay})
		case frame.ReplayBegin, frame.ReplayEnd:
			replay = f.Type == frame.ReplayBegin
		}
	}
}

func failure(id int64, err error) object {
	reaction, wait := device.React(err)
	end := object{"id": id, "event": "end", "reaction": reaction, "error": err.Error()}
	if wait > 0 {
		end["retry_after"] = wait / time.Second
	}
	if cut, ok := errors.AsType[*device.CutOff](err); ok {
		end["cut_off"], end["reason"] = true, cut.Reason
	}
	if errors.Is(err, device.ErrNoCommands) {
		end["reason"] = "exec_refused"
	}
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		end["problem"], end["reason"] = problem.Code, problem.Reason
	}
	return end
}
