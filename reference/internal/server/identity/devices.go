package identity

import (
	"net/http"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/naming"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// loggedIn is the condition that a device has a live login at the time $2.
const loggedIn = `id IN (SELECT device_id FROM logins WHERE ended_at IS NULL AND expires_at > $2)`

// everything reports whether a list is to include what is no longer live.
func everything(r *http.Request) bool { return r.URL.Query().Get("all") == "true" }

func (s *Service) listDevices(w http.ResponseWriter, r *http.Request, c Caller) error {
	page, person, err := scope(r, c)
	if err != nil {
		return err
	}
	const listed = `devices WHERE user_id = COALESCE($1, user_id) AND ($3 OR ` + loggedIn + `)`
	args := []any{person, store.Now(), everything(r)}
	matches, err := naming.Among(listed, args...).Match(r, s.db)
	if err != nil {
		return err
	}
	devices, err := store.All(r.Context(), s.db, func(r store.Row) (d api.Device, err error) {
		err = r.Scan(&d.ID, &d.UserID, &d.Kind, &d.Name, &d.HasStepUpKey, &d.CreatedAt, &d.LastSeenAt, &d.RevokedAt)
		return d, err
	}, `SELECT id, user_id, kind, name, step_up_key IS NOT NULL, created_at, last_seen_at, revoked_at FROM `+listed+`
		AND `+matches+` AND id > $4 ORDER BY id LIMIT $5`, append(args, page.Cursor, page.Fetch())...)
	return httpx.ReplyPage(w, page, devices, err, func(d api.Device) string { return d.ID.String() })
}

func (s *Service) listLogins(w http.ResponseWriter, r *http.Request, c Caller) error {
	page, person, err := scope(r, c)
	if err != nil {
		return err
	}
	logins, err := store.All(r.Context(), s.db, func(r store.Row) (l api.Login, err error) {
		err = r.Scan(&l.ID, &l.UserID, &l.DeviceID, &l.CreatedAt, &l.ExpiresAt, &l.EndedAt, &l.EndReason)
		return l, err
	}, `SELECT id, user_id, device_id, created_at, expires_at, ended_at, end_reason FROM logins
		WHERE id > $1 AND user_id = COALESCE($3, user_id) AND ($4 OR ended_at IS NULL AND expires_at > $5)
		ORDER BY id LIMIT $2`, page.Cursor, page.Fetch(), person, everything(r), store.Now())
	return httpx.ReplyPage(w, page, logins, err, func(l api.Login) string { return l.ID.String() })
}

func (s *Service) revokeDevice(w http.ResponseWriter, r *http.Request, c Caller) error {
	return s.revoke(w, r, c, "device.revoke", "devices", func(tx *store.Tx, id protocol.ID) (int64, error) {
		if _, err := endLogins(r.Context(), tx, protocol.ReasonDeviceRevoked, `device_id = $3`, id); err != nil {
			return 0, err
		}
		return tx.Exec(r.Context(), `UPDATE devices SET revoked_at = $1 WHERE id = $2 AND revoked_at IS NULL`, tx.Now, id)
	})
}

func (s *Service) revokeLogin(w http.ResponseWriter, r *http.Request, c Caller) error {
	return s.revoke(w, r, c, "login.revoke", "logins", func(tx *store.Tx, id protocol.ID) (int64, error) {
		return endLogins(r.Context(), tx, protocol.ReasonSessionRevoked, `id = $3`, id)
	})
}

// revoke runs end on the row of a table that the path names, if c may revoke it.
func (s *Service) revoke(w http.ResponseWriter, r *http.Request, c Caller, action, table string, end func(*store.Tx, protocol.ID) (changed int64, err error)) error {
	id, err := httpx.PathID(r, "id")
	if err != nil {
		return err
	}
	e := audit.Event{Action: action, Target: id}
	err = s.change(r.Context(), &c, &e, func(tx *store.Tx) error {
		holder, err := store.Column[protocol.ID](tx.Row(r.Context(), `SELECT user_id FROM `+table+` WHERE id = $1`, id))
		if err != nil {
			return orElse(err, httpx.NotFound())
		}
		if err := s.mayRevoke(r.Context(), tx, c, holder); err != nil {
			return err
		}
		e.Set("user_id", holder)
		n, err := end(tx, id)
		e.Changed(n > 0)
		return err
	})
	return httpx.NoContent(w, err)
}
