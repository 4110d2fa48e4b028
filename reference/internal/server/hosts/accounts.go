package hosts

import (
	"net/http"
	"slices"

	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// freeAccounts lists what an owner can still assign, since an account serves one assignment, ever (AUZ-17).
func (s *Service) freeAccounts(w http.ResponseWriter, r *http.Request, c identity.Caller, id protocol.ID) error {
	if !c.Owner { // AUZ-22
		return httpx.NotFound()
	}
	h, err := s.loadVisible(r, c, id)
	if err != nil {
		return err
	}
	spent, err := store.All(r.Context(), s.DB, store.Column[string], `SELECT os_user FROM assignments WHERE host_id = $1`, id)
	var free api.FreeAccounts
	for _, u := range h.Report.SessionUsers {
		if _, assignable := h.Facts().Account(u.OSUser); assignable && !slices.Contains(spent, u.OSUser) {
			free.OSUsers = append(free.OSUsers, u.OSUser)
		}
	}
	return httpx.Reply(w, http.StatusOK, free, err)
}
