package sessions

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"bothy.example/terminal/reference/internal/server/authz"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A prospect is an open that a person might ask for.
type prospect struct {
	host protocol.ID
	authz.Request
}

// listAccess says who could open on one host, or where one person could. Only an owner learns of others (AUZ-22).
func (s *Service) listAccess(w http.ResponseWriter, r *http.Request, c identity.Caller, page httpx.Page) error {
	host, badHost := httpx.QueryID(r, "host_id")
	person, badPerson := httpx.QueryID(r, "user_id")
	if err := cmp.Or(badHost, badPerson); err != nil {
		return err
	}
	if person.IsZero() && (host.IsZero() || !c.Owner) {
		person = c.UserID
	}
	prospects, err := s.prospects(r.Context(), c, host, person, page)
	if err != nil {
		return err
	}
	items, err := s.judge(r, c, prospects)
	return httpx.ReplyPage(w, page, items, err, func(a api.Access) string {
		if person.IsZero() {
			return a.UserID.String()
		}
		return a.HostID.String()
	})
}

// prospects gathers all facts but the host's own. One of host and person may be zero, and then stands for all.
func (s *Service) prospects(ctx context.Context, c identity.Caller, host, person protocol.ID, page httpx.Page) ([]prospect, error) {
	const running = `(SELECT count(*) FROM sessions WHERE ` + live + ` AND closed_at IS NULL AND `
	key := "hosts.id"
	if person.IsZero() {
		key = "u.id"
	}
	return store.All(ctx, s.DB, func(row store.Row) (p prospect, err error) {
		p.IsPerson = true
		err = row.Scan(&p.host, &p.Person.ID, &p.Person.Owner, &p.Authenticated, &p.Person.Granted, &p.Person.SessionUser, &p.PersonSessions, &p.HostSessions)
		return p, err
	}, `SELECT hosts.id, u.id, u.is_owner, u.disabled_at IS NULL, `+hosts.PersonColumns("hosts.id", "u.id", "$3")+`,
		`+running+`user_id = u.id), `+running+`host_id = hosts.id)
		FROM hosts, users u WHERE `+hosts.Visible+` AND ($2 OR u.id = $1) AND ($4 OR hosts.id = $5) AND ($6 OR u.id = $7)
		AND `+key+` > $8 ORDER BY `+key+` LIMIT $9`,
		c.UserID, c.Owner, time.Now(), host.IsZero(), host, person.IsZero(), person, page.Cursor, page.Fetch())
}

// judge takes prospects in the order of their hosts' IDs.
func (s *Service) judge(r *http.Request, c identity.Caller, prospects []prospect) ([]api.Access, error) {
	if len(prospects) == 0 {
		return nil, nil
	}
	found, err := hosts.Where(r.Context(), s.DB, `id BETWEEN $1 AND $2`, prospects[0].host, prospects[len(prospects)-1].host)
	if err != nil {
		return nil, err
	}
	byID := map[protocol.ID]*hosts.Host{}
	for _, h := range found {
		byID[h.ID] = h
	}
	items := make([]api.Access, len(prospects))
	for i, p := range prospects {
		h := byID[p.host] // no host is ever deleted
		p.Host = h.Facts()
		items[i] = api.Access{HostID: h.ID, UserID: p.Person.ID}
		for _, rule := range authz.Obstacles(p.Request, s.ruleLimits()) {
			items[i].Obstacles = append(items[i].Obstacles, obstacle(rule))
		}
		// The lock judges a device, and only the caller's is known.
		if p.Person.ID == c.UserID && lockedOut(h, c, protocol.OfferIn(r.Header.Values(protocol.ExtensionsHeader))) {
			items[i].Obstacles = append(items[i].Obstacles, api.ReasonHostLocked)
		}
	}
	return items, nil
}

func obstacle(rule authz.Rule) string {
	if rule == authz.Credential {
		return string(protocol.ReasonUserDisabled)
	}
	return cmp.Or(rule.Problem().Reason, rule.Problem().Code)
}
