package identity

import (
	"context"
	"net/http"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// readGroups returns the groups that a query's tail selects, with their members.
func readGroups(ctx context.Context, q store.Querier, tail string, args ...any) ([]api.Group, error) {
	groups := []api.Group{}
	err := q.Each(ctx, func(r store.Row) error {
		var g api.Group
		var member protocol.ID
		if err := r.Scan(&g.ID, &g.Name, &g.CreatedAt, &member); err != nil {
			return err
		}
		if len(groups) == 0 || groups[len(groups)-1].ID != g.ID {
			groups = append(groups, g)
		}
		if last := &groups[len(groups)-1]; !member.IsZero() {
			last.MemberIDs = append(last.MemberIDs, member)
		}
		return nil
	}, `SELECT g.id, g.name, g.created_at, m.user_id
		FROM (SELECT * FROM user_groups WHERE deleted_at IS NULL AND `+tail+`) g
		LEFT JOIN group_members m ON m.group_id = g.id ORDER BY g.id, m.user_id`, args...)
	return groups, err
}

func readGroup(ctx context.Context, q store.Querier, id protocol.ID) (api.Group, error) {
	groups, err := readGroups(ctx, q, `id = $1`, id)
	if err != nil {
		return api.Group{}, err
	}
	if len(groups) == 0 {
		return api.Group{}, httpx.NotFound()
	}
	return groups[0], nil
}

func (s *Service) listGroups(w http.ResponseWriter, r *http.Request, _ Caller, page httpx.Page) error {
	named, err := s.nameFilter(r, "user_groups")
	if err != nil {
		return err
	}
	groups, err := readGroups(r.Context(), s.db, `id > $1 AND `+named+` ORDER BY id LIMIT $2`, page.Cursor, page.Fetch())
	return httpx.ReplyPage(w, page, groups, err, func(g api.Group) string { return g.ID.String() })
}

func (s *Service) getGroup(w http.ResponseWriter, r *http.Request, _ Caller, id protocol.ID) error {
	g, err := readGroup(r.Context(), s.db, id)
	return httpx.Reply(w, http.StatusOK, g, err)
}

func (s *Service) createGroup(w http.ResponseWriter, r *http.Request, c Caller, req api.GroupRequest) error {
	g, e := api.Group{ID: protocol.NewID()}, audit.Event{Action: "group.create"}
	err := s.OwnerChange(r.Context(), c, &e, func(tx *store.Tx) (err error) {
		if g.Name, err = claimName(r.Context(), tx, "user_groups", g.ID, "", req.Name); err != nil {
			return err
		}
		g.CreatedAt, e.Target = tx.Now, g.ID
		return changeOne(r.Context(), tx, `INSERT INTO user_groups (id, name, name_key, created_at) VALUES ($1, $2, $3, $4)`,
			g.ID, g.Name, nameKey(g.Name), g.CreatedAt)
	})
	return httpx.Reply(w, http.StatusCreated, g, err)
}

// changeGroup runs an owner's change of the group in the path, and answers 204.
func (s *Service) changeGroup(w http.ResponseWriter, r *http.Request, c Caller, e *audit.Event, change func(*store.Tx, api.Group) error) (err error) {
	if e.Target, err = httpx.PathID(r, "id"); err != nil {
		return err
	}
	err = s.OwnerChange(r.Context(), c, e, func(tx *store.Tx) error {
		g, err := readGroup(r.Context(), tx, e.Target)
		if err != nil {
			return err
		}
		return change(tx, g)
	})
	return httpx.NoContent(w, err)
}

func (s *Service) renameGroup(w http.ResponseWriter, r *http.Request, c Caller, req api.GroupRequest) error {
	e := &audit.Event{Action: "group.rename"}
	return s.changeGroup(w, r, c, e, func(tx *store.Tx, g api.Group) error {
		name, err := claimName(r.Context(), tx, "user_groups", g.ID, g.Name, req.Name)
		if err != nil {
			return err
		}
		e.Set("renamed", name != g.Name)
		e.Changed(name != g.Name)
		return changeOne(r.Context(), tx, `UPDATE user_groups SET name = $1, name_key = $2 WHERE id = $3`, name, nameKey(name), g.ID)
	})
}

// deleteGroup keeps the row, to which grants and the audit refer. Without members it admits nobody.
func (s *Service) deleteGroup(w http.ResponseWriter, r *http.Request, c Caller) error {
	return s.changeGroup(w, r, c, &audit.Event{Action: "group.delete"}, func(tx *store.Tx, g api.Group) error {
		tx.RightsChanged()
		if _, err := tx.Exec(r.Context(), `DELETE FROM group_members WHERE group_id = $1`, g.ID); err != nil {
			return err
		}
		return changeOne(r.Context(), tx, `UPDATE user_groups SET deleted_at = $1, name_key = NULL WHERE id = $2`, tx.Now, g.ID)
	})
}

func (s *Service) addMember(w http.ResponseWriter, r *http.Request, c Caller) error {
	return s.changeMember(w, r, c, "group.add_member", `INSERT INTO group_members (group_id, user_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`)
}

func (s *Service) removeMember(w http.ResponseWriter, r *http.Request, c Caller) error {
	return s.changeMember(w, r, c, "group.remove_member", `DELETE FROM group_members WHERE group_id = $1 AND user_id = $2`)
}

func (s *Service) changeMember(w http.ResponseWriter, r *http.Request, c Caller, action, statement string) error {
	user, err := httpx.PathID(r, "user_id")
	if err != nil {
		return err
	}
	e := &audit.Event{Action: action, Detail: map[string]any{"user_id": user}}
	return s.changeGroup(w, r, c, e, func(tx *store.Tx, g api.Group) error {
		if _, err := readUser(r.Context(), tx, user); err != nil {
			return orElse(err, httpx.NotFound())
		}
		tx.RightsChanged()
		n, err := tx.Exec(r.Context(), statement, g.ID, user)
		e.Changed(n > 0)
		return err
	})
}
