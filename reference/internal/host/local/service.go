package local

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"bothy.example/terminal/reference/protocol"
)

// A Service is what the running service does for the commands.
type Service struct {
	Doctor func(full bool) []byte
	Reload func() error
	Status func() Status

	Trial    func(full bool) Forecast
	EndTrial func()
	Logins   func(ctx context.Context, user string, remove bool) ([]string, error)
}

// A Status is what a command needs to know before it stops or replaces the service.
type Status struct {
	// Format is that in which the service keeps sessions for its successor, or 0 if it cannot.
	Format   int       `json:"format"`
	Sessions []Session `json:"sessions"`
}

// A Session is one that has a program.
type Session struct {
	ID          protocol.ID `json:"session_id"`
	SessionUser string      `json:"session_user"`
	Attached    bool        `json:"attached"`
}

// Describe says whose the sessions are, in a line for each session user that only picks, or for all if it is nil.
func (s Status) Describe(only func(sessionUser string) bool) (lines []string) {
	all, attached := map[string]int{}, map[string]int{}
	for _, session := range s.Sessions {
		if user := session.SessionUser; only == nil || only(user) {
			if all[user]++; session.Attached {
				attached[user]++
			}
		}
	}
	for _, user := range slices.Sorted(maps.Keys(all)) {
		lines = append(lines, fmt.Sprintf("%s: %d attached, %d detached", user, attached[user], all[user]-attached[user]))
	}
	return lines
}

// A Refusal is the service's reason for running on with the configuration that it has.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func (s Service) route(mux *http.ServeMux) {
	s.routeAdvice(mux)
	mux.HandleFunc("POST /doctor", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(s.Doctor(true)) })
	mux.HandleFunc("GET /doctor", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(s.Doctor(false)) })
	mux.HandleFunc("GET /sessions", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(s.Status()) })
	mux.HandleFunc("POST /reload", func(w http.ResponseWriter, _ *http.Request) {
		if err := s.Reload(); err != nil {
			_, _ = w.Write([]byte(err.Error()))
		}
	})
}

// StatusOf asks the service for its sessions.
func StatusOf(ctx context.Context, stateDir string) (status Status, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, err := call(ctx, stateDir, http.MethodGet, "/sessions")
	if err == nil {
		err = json.Unmarshal(body, &status)
	}
	return status, err
}

// Reload has the service put its configuration file in force, or fails with a [Refusal].
func Reload(ctx context.Context, stateDir string) error {
	reason, err := call(ctx, stateDir, http.MethodPost, "/reload")
	if err == nil && len(reason) > 0 {
		return Refusal(reason)
	}
	return err
}
