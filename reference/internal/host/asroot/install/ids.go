package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/plan"
)

// Once the newest account is deleted, useradd gives its IDs to the next, whose
// person would then own whatever the first one left. So the highest ID that a
// session user has had is kept beside the configuration.
type idRecord struct {
	Version int    `json:"version"`
	LastID  uint32 `json:"last_id"`
}

const (
	idRecordVersion = 1
	// The range from which useradd chooses.
	firstID, endOfIDs = 1000, 60000
)

func lastIDPath(configPath string) string {
	return filepath.Join(filepath.Dir(configPath), "last-id.json")
}

// readLastID returns 0 before the first session user.
func readLastID(configPath string) (uint32, error) {
	path := lastIDPath(configPath)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	var r idRecord
	switch err := json.Unmarshal(text, &r); {
	case r.Version > idRecordVersion:
		return 0, fmt.Errorf("%s has format %d; install the newer bothy-host again", path, r.Version)
	case err != nil || r.Version < 1 || r.LastID < firstID || r.LastID >= endOfIDs:
		return 0, fmt.Errorf("%s is damaged; restore it, or delete it together with all files of deleted session users", path)
	}
	return r.LastID, nil
}

// spendIDs keeps a's user and group ID from every later session user.
func spendIDs(configPath string, a account.Account) error {
	last, err := readLastID(configPath)
	r := idRecord{idRecordVersion, last}
	for _, id := range []uint32{a.UID, a.GID} {
		if id >= firstID && id < endOfIDs {
			r.LastID = max(r.LastID, id)
		}
	}
	if err != nil || r.LastID == last {
		return err
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return plan.WriteFile(lastIDPath(configPath), append(text, '\n'), 0o644)
}
