package local

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

// A Forecast is what a run of the checks has found, and what the service would do about it (HST-49).
type Forecast struct {
	Local json.RawMessage `json:"local"` // of the verdict
	Stops bool            `json:"stops"`
	Ends  []Session       `json:"ends"`
}

type loginsAnswer struct {
	Steps []string `json:"steps"`
	Error string   `json:"error"`
}

func (s Service) routeAdvice(mux *http.ServeMux) {
	for method, full := range map[string]bool{http.MethodPost: true, http.MethodGet: false} {
		mux.HandleFunc(method+" /trial", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(s.Trial(full)) })
	}
	for method, remove := range map[string]bool{http.MethodDelete: true, http.MethodGet: false} {
		mux.HandleFunc(method+" /logins", func(w http.ResponseWriter, r *http.Request) {
			var answer loginsAnswer
			var err error
			if answer.Steps, err = s.Logins(r.Context(), r.URL.Query().Get("user"), remove); err != nil {
				answer.Error = err.Error()
			}
			_ = json.NewEncoder(w).Encode(answer)
		})
	}
	mux.HandleFunc("DELETE /trial", func(http.ResponseWriter, *http.Request) { s.EndTrial() })
}

// Trial has the service make a run on which it does not act: a new full one, or one that takes in what has finished since.
func Trial(ctx context.Context, stateDir string, full bool) (f Forecast, err error) {
	body, err := call(ctx, stateDir, map[bool]string{true: http.MethodPost, false: http.MethodGet}[full], "/trial")
	if err == nil {
		err = json.Unmarshal(body, &f)
	}
	return f, err
}

// EndTrial stops the scans that a trial has left running.
func EndTrial(ctx context.Context, stateDir string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	_, _ = call(ctx, stateDir, http.MethodDelete, "/trial") // else they end with the next trial, or at their time limit
}

// Logins returns the steps that rid user's account of subscription logins. With remove, they have been taken.
func Logins(ctx context.Context, stateDir, user string, remove bool) ([]string, error) {
	body, err := call(ctx, stateDir, map[bool]string{true: http.MethodDelete, false: http.MethodGet}[remove], "/logins?user="+url.QueryEscape(user))
	var answer loginsAnswer
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	if answer.Error != "" {
		return nil, Refusal(answer.Error)
	}
	return answer.Steps, err
}
