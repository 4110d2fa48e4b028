package keys

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/internal/server/store/storetest"
)

var check = testkit.Check

func TestADatabaseOpensOnlyWithItsSecret(t *testing.T) {
	db, file := storetest.Open(t, storetest.SQLite(t)), filepath.Join(t.TempDir(), "secret")
	first, err := Open(t.Context(), db, file)
	check(t, err)
	text, err := os.ReadFile(file)
	check(t, err)
	if shown := fmt.Sprintf("%v %+v", first.Secret, first.Secret); strings.Contains(shown, fmt.Sprint(*first.bytes)) {
		t.Error("printing the secret shows it")
	}
	for _, c := range []struct {
		content string
		mode    os.FileMode
		want    string
	}{
		{"\uFEFF" + strings.TrimSpace(string(text)) + "\r\n\r\n", 0o400, ""},
		{string(text), 0o640, "chmod 600"},
		{strings.Repeat("A", 43), 0o600, ErrWrongSecret.Error()},
		{"hunter2", 0o600, "is not a master secret"},
		{"", 0, "is missing"},
	} {
		check(t, os.Remove(file))
		if c.content != "" {
			check(t, errors.Join(os.WriteFile(file, []byte(c.content), 0o600), os.Chmod(file, c.mode)))
		}
		ring, err := Open(t.Context(), db, file)
		if c.want == "" && (err != nil || ring.Instance != first.Instance) || c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

// IDN-22
func TestARotationPublishesFirstAndRetiresLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := storetest.Open(t, storetest.SQLite(t))
		ring, err := Open(t.Context(), db, filepath.Join(t.TempDir(), "secret"))
		check(t, err)
		old, _ := ring.Signer()
		rotate := func(tx *store.Tx) error {
			_, err := ring.Rotate(t.Context(), tx, time.Minute, 10*time.Minute)
			return err
		}
		check(t, errors.Join(db.Write(t.Context(), rotate), ring.Reload(t.Context())))
		if err := db.Write(t.Context(), rotate); !errors.Is(err, ErrRotating) {
			t.Errorf("a second rotation at once gave %v", err)
		}
		for _, step := range []struct {
			sleep     time.Duration
			oldSigns  bool
			published int
		}{{0, true, 2}, {time.Minute - 1, true, 2}, {1, false, 2}, {10*time.Minute - 1, false, 2}, {1, false, 1}} {
			time.Sleep(step.sleep)
			kid, _ := ring.Signer()
			if _, found := ring.JWKS().Find(kid); !found || (kid == old) != step.oldSigns || len(ring.JWKS().Keys) != step.published {
				t.Errorf("%+v: %s signs, and %v are published", step, kid, ring.JWKS())
			}
		}
	})
}
