package identity

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"bothy.example/terminal/reference/internal/server/naming"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// addNames names the IDs in each entry (AUD-10). The chain holds no typed text,
// but the row of what was deleted, retired or revoked stays, with its name.
func (s *Service) addNames(ctx context.Context, entries []api.AuditEntry) error {
	mentions := map[protocol.ID][]*api.AuditEntry{}
	for i, e := range entries {
		entries[i].Names = map[protocol.ID]string{}
		for _, id := range mentioned(e) {
			mentions[id] = append(mentions[id], &entries[i])
		}
	}
	wanted := naming.In(slices.Collect(maps.Keys(mentions)))
	for _, table := range []string{"users", "user_groups", "hosts", "devices", "passkeys", "api_tokens", "sessions"} {
		if err := s.db.Each(ctx, func(r store.Row) error {
			var id protocol.ID
			var name string
			err := r.Scan(&id, &name)
			for _, e := range mentions[id] {
				e.Names[id] = name
			}
			return err
		}, `SELECT id, name FROM `+table+` WHERE name <> '' AND `+wanted); err != nil {
			return err
		}
	}
	return nil
}

func mentioned(e api.AuditEntry) []protocol.ID {
	ids := []protocol.ID{e.ActorID, e.DeviceID, e.TargetID, e.HostID, e.SessionID}
	var detail map[string]any
	_ = json.Unmarshal(e.Detail, &detail) // a damaged row is for the verification to find
	for _, value := range detail {
		text, _ := value.(string)
		if id, err := protocol.ParseID(text); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
