package hosts

import (
	"context"
	"net/http"
	"slices"
	"time"

	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/naming"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// Visible is authz.Visible in SQL, for the person $1, who is an owner if $2, at the time $3.
var Visible = `($2 OR assignee_id = $1 OR ` + granted("hosts.id", "$1", "$3") + `)`

func (s *Service) get(w http.ResponseWriter, r *http.Request, c identity.Caller, id protocol.ID) error {
	h, err := s.loadVisible(r, c, id)
	return s.reply(w, r, c, h, err)
}

func (s *Service) loadVisible(r *http.Request, c identity.Caller, id protocol.ID) (*Host, error) {
	return scanHost(s.DB.Row(r.Context(), selectHosts+Visible+` AND id = $4`, c.UserID, c.Owner, time.Now(), id))
}

func (s *Service) list(w http.ResponseWriter, r *http.Request, c identity.Caller, page httpx.Page) error {
	matches, err := naming.Among("hosts").Match(r, s.DB)
	if err != nil {
		return err
	}
	found, err := Where(r.Context(), s.DB, matches+` AND `+Visible+` AND id > $4 ORDER BY id LIMIT $5`, c.UserID, c.Owner, time.Now(), page.Cursor, page.Fetch())
	if err != nil {
		return err
	}
	views, err := s.views(r.Context(), c, found)
	return httpx.ReplyPage(w, page, views, err, func(h api.Host) string { return h.ID.String() })
}

// reply answers with h, unless there is an error.
func (s *Service) reply(w http.ResponseWriter, r *http.Request, c identity.Caller, h *Host, err error) error {
	if err != nil {
		return err
	}
	views, err := s.views(r.Context(), c, []*Host{h})
	if err != nil {
		return err
	}
	w.Header().Set("ETag", h.etag())
	return httpx.Reply(w, http.StatusOK, views[0], nil)
}

// views takes hosts in the order of their IDs.
func (s *Service) views(ctx context.Context, c identity.Caller, found []*Host) ([]api.Host, error) {
	if len(found) == 0 {
		return nil, nil
	}
	assigned := map[protocol.ID][]api.Assignment{}
	err := s.DB.Each(ctx, func(r store.Row) error {
		var host protocol.ID
		var a api.Assignment
		err := r.Scan(&host, &a.UserID, &a.OSUser, &a.CreatedAt)
		assigned[host] = append(assigned[host], a)
		return err
	}, `SELECT host_id, user_id, os_user, created_at FROM assignments
		WHERE host_id BETWEEN $1 AND $2 AND ended_at IS NULL AND ($3 OR user_id = $4) ORDER BY created_at, os_user`,
		found[0].ID, found[len(found)-1].ID, c.Owner, c.UserID)
	views := make([]api.Host, len(found))
	for i, h := range found {
		if views[i] = h.view(assigned[h.ID]); !c.Owner {
			hideOthers(&views[i])
		}
	}
	return views, err
}

func (h *Host) view(assigned []api.Assignment) api.Host {
	v := api.Host{
		ID: h.ID, Name: h.Name, State: h.State, DisabledReason: h.DisabledReason, CreatedAt: h.CreatedAt, Version: h.Version,
		LLMCredentials: h.LLM, CredentialHolderID: h.Holder, AssignedUserID: h.Assignee, DeclaredServerHost: h.ServerHost,
		KeyGeneration: h.KeyGeneration, NoisePublicKey: h.NoiseKey, KeyFingerprint: h.Fingerprint(),
		Platform: h.Platform, HostVersion: h.HostVersion, OSVersion: h.Report.OSVersion,
		Profiles: h.Report.Profiles, Doctor: h.Report.Doctor, ReportedSessionUsers: h.Report.SessionUsers,
		SessionUsers: assigned, Connected: h.Connected(), LastSeenAt: h.LastSeenAt,
	}
	if v.AuthPublicKey = h.AuthKey; h.Report.Lock != nil { // CHN-16, LCK-19
		v.Lock = *h.Report.Lock
	}
	if len(h.Report.Doctor) > 0 { // a report, and not just the offer made at pairing
		v.ReportedIsServerHost, v.RequireLocalConfirm = &h.Report.IsServerHost, &h.Report.RequireLocalConfirm
	}
	return v
}

// hideOthers leaves only the accounts in v.SessionUsers named (AUZ-22). A
// finding about another account stays, since it can halt the whole host.
func hideOthers(v *api.Host) {
	own := func(name string) bool {
		return slices.ContainsFunc(v.SessionUsers, func(a api.Assignment) bool { return a.OSUser == name })
	}
	v.ReportedSessionUsers = slices.DeleteFunc(v.ReportedSessionUsers, func(u message.SessionUser) bool { return !own(u.OSUser) })
	for i, f := range v.Doctor {
		if !own(f.SessionUser) {
			v.Doctor[i].SessionUser = ""
		}
	}
}
