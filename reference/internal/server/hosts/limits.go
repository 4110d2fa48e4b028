package hosts

import (
	"net/http"
	"time"

	"bothy.example/terminal/internal/duration"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const shortestLimit = time.Second

// Limits are what a host's row says about the limits of its sessions.
type Limits struct {
	Chosen  api.ChosenLimits `json:"chosen,omitzero"`
	Ignored bool             `json:"ignored,omitzero"` // its latest control connection lacked the extension limits
}

// InForce returns the limits that apply (LIM-2).
func (l Limits) InForce(t config.Terminal) api.SessionLimits {
	usual, most := defaults(t), ceilings(t)
	if l.Ignored {
		most.IdleTimeoutMS, most.DetachGraceMS, most.OutputCounts = usual.IdleTimeoutMS, usual.DetachGraceMS, false
	}
	cut := func(chosen *int64, usual, most int64) int64 {
		if chosen == nil {
			return usual
		}
		return min(*chosen, most)
	}
	return api.SessionLimits{
		IdleTimeoutMS:        cut(l.Chosen.IdleTimeoutMS, usual.IdleTimeoutMS, most.IdleTimeoutMS),
		DetachGraceMS:        cut(l.Chosen.DetachGraceMS, usual.DetachGraceMS, most.DetachGraceMS),
		MaxSessionDurationMS: cut(l.Chosen.MaxSessionDurationMS, usual.MaxSessionDurationMS, most.MaxSessionDurationMS),
		OutputCounts:         l.Chosen.OutputCounts && most.OutputCounts,
	}
}

func defaults(t config.Terminal) api.SessionLimits {
	return api.SessionLimits{IdleTimeoutMS: t.IdleTimeout.Milliseconds(), DetachGraceMS: t.DetachGrace.Milliseconds(),
		MaxSessionDurationMS: t.MaxSessionDuration.Milliseconds()}
}

// ceilings are never below the defaults, so a file that only raises a default stays valid.
func ceilings(t config.Terminal) api.SessionLimits {
	return api.SessionLimits{
		IdleTimeoutMS:        max(t.IdleTimeoutCeiling, t.IdleTimeout).Milliseconds(),
		DetachGraceMS:        max(t.DetachGraceCeiling, t.DetachGrace).Milliseconds(),
		MaxSessionDurationMS: max(t.MaxSessionDurationCeiling, t.MaxSessionDuration).Milliseconds(),
		OutputCounts:         true,
	}
}

func (s *Service) getLimits(w http.ResponseWriter, r *http.Request, c identity.Caller, id protocol.ID) error {
	h, err := s.loadVisible(r, c, id)
	return s.replyLimits(w, h, err)
}

// LIM-1
func (s *Service) setLimits(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.HostLimitsRequest) error {
	h, err := s.manage(r, c, "limits", req.Reason, func(e edit) error {
		chosen, most := req.Limits, ceilings(s.Config.Terminal)
		for _, limit := range []struct {
			name    string
			ms      *int64
			ceiling int64
		}{
			{"idle_timeout_ms", chosen.IdleTimeoutMS, most.IdleTimeoutMS},
			{"detach_grace_ms", chosen.DetachGraceMS, most.DetachGraceMS},
			{"max_session_duration_ms", chosen.MaxSessionDurationMS, most.MaxSessionDurationMS},
		} {
			if err := checkLimit("/limits/"+limit.name, limit.ms, limit.ceiling); err != nil {
				return err
			}
			e.event.Set(limit.name, limit.ms)
		}
		e.event.Set("output_counts", chosen.OutputCounts)
		e.Limits.Chosen = chosen
		s.Bus.Publish(e.tx, bus.Note{Topic: bus.HostChanged, Host: e.ID}) // LIM-4
		if err := e.Save(e.ctx, e.tx); err != nil {
			return err
		}
		return s.OnLimitsChange(e.ctx, e.tx, e.ID)
	})
	return s.replyLimits(w, h, err)
}

func checkLimit(pointer string, ms *int64, ceiling int64) error {
	switch {
	case ms == nil:
	case *ms < shortestLimit.Milliseconds():
		return httpx.Explain(httpx.Invalid(pointer, protocol.FieldInvalid), "it must be at least "+duration.Format(shortestLimit))
	case *ms > ceiling:
		return httpx.Explain(httpx.Invalid(pointer, api.FieldAboveCeiling), "the server's operator allows at most "+duration.Format(api.Millis(ceiling)))
	}
	return nil
}

func (s *Service) replyLimits(w http.ResponseWriter, h *Host, err error) error {
	if err != nil {
		return err
	}
	t := s.Config.Terminal
	w.Header().Set("ETag", h.etag())
	return httpx.Reply(w, http.StatusOK, api.HostLimits{Chosen: h.Limits.Chosen, InForce: h.Limits.InForce(t),
		Defaults: defaults(t), Ceilings: ceilings(t), HostFollows: !h.Limits.Ignored, Version: h.Version}, nil)
}
