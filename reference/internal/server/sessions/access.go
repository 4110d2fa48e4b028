package sessions

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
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
	key, which, args := "hosts.id", `u.id = $6`, []any{person}
	if person.IsZero() {
		key, which, args = "u.id", `hosts.id = $6`, []any{host}
	} else if !host.IsZero() {
		which, args = which+` AND hosts.id = $7`, append(args, host)
	}
	return store.All(ctx, s.DB, func(row store.Row) (p prospect, err error) {
		p.IsPerson = true
		err = row.Scan(&p.host, &p.Person.ID, &p.Person.Owner, &p.Authenticated, &p.Person.Granted, &p.Person.SessionUser, &p.PersonSessions, &p.HostSessions)
		return p, err
	}, `SELECT hosts.id, u.id, u.is_owner, u.disabled_at IS NULL, `+hosts.PersonColumns("hosts.id", "u.id", "$3")+`,
		`+running+`user_id = u.id), `+running+`host_id = hosts.id)
		FROM hosts, users u WHERE `+hosts.Visible+` AND ($2 OR u.id = $1) AND `+which+` AND `+key+` > $4 ORDER BY `+key+` LIMIT $5`,
		append([]any{c.UserID, c.Owner, time.Now(), page.Cursor, page.Fetch()}, args...)...)
}

// judge adds the hosts' facts, and applies the rules.
func (s *Service) judge(r *http.Request, c identity.Caller, prospects []prospect) ([]api.Access, error) {
	if len(prospects) == 0 {
		return nil, nil
	}
	ids, marks := make([]any, len(prospects)), make([]string, len(prospects))
	for i, p := range prospects {
		ids[i], marks[i] = p.host, "$"+strconv.Itoa(i+1)
	}
	found, err := hosts.Where(r.Context(), s.DB, `id IN (`+strings.Join(marks, ", ")+`)`, ids...)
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
