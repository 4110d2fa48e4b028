package soak

import (
	"fmt"
	"net/http"
	"net/url"
	"syscall"
	"testing"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

func TestALongHistory(t *testing.T) {
	begin(t)
	t.Run("PostgreSQL", func(t *testing.T) { longHistory(t, testkit.Postgres(t)) })
	t.Run("SQLite", func(t *testing.T) { longHistory(t, "") })
}

// An errand is something that people wait for.
type errand struct {
	name string
	do   func(int) error
}

func longHistory(t *testing.T, database string) {
	o := options(database)
	o.Set("limits.per_host", "1000000")
	i := instance.Start(t, o)
	d := newDesk(t, i, "alice")
	awaitHosts(t, i, 1)
	errands := errandsOf(t, i, d)
	measure := func() (medians []float64) {
		vacuum(t, i)
		for _, e := range errands {
			medians = append(medians, timed(t, size(2, 100), e.do).ms(50))
		}
		return medians
	}
	before := measure()
	sessions, rows := size(1000, 100_000), size(10_000, 1_000_000)
	i.Stop(syscall.SIGTERM)
	addHistory(t, i, sessions, rows)
	i.Start()
	d.Close()
	i.Owner().Close()
	check(t, d.host.connect(t.Context()))
	awaitHosts(t, i, 1)
	figure("with %d closed sessions and %d audit rows more, all of one person and host; at most 1.5 times as long:", sessions, rows)
	for n, after := range measure() {
		target(after <= 1.5*before[n], "%-34s %5.2f ms before, %5.2f ms after", errands[n].name, before[n], after)
	}
}

func errandsOf(t *testing.T, i *instance.Instance, d desk) []errand {
	// list reads one page, whose length must not depend on the history.
	list := func(p *instance.Person, path string, want int) func(int) error {
		return func(int) error {
			u, _ := url.Parse(path) // they are fixed
			page, err := device.Call[api.Page[struct{}]](t.Context(), p.Client, device.Request{Method: http.MethodGet, Path: u.Path, Query: u.Query()})
			if err == nil && len(page.Items) != want {
				err = fmt.Errorf("%s has %d items, want %d", path, len(page.Items), want)
			}
			return err
		}
	}
	page, host := size(2, 50), d.host.id.String()
	limit := fmt.Sprint("limit=", page)
	return []errand{
		{"open, echo and close", func(int) error {
			s, err := d.open(t.Context())
			if err == nil {
				defer s.Detach()
				_, err = d.CloseSession(t.Context(), s.Session.ID, "soak")
			}
			return err
		}},
		{"hosts", list(d.Person, "/hosts", 1)},
		{"one's latest sessions", list(d.Person, "/terminal/sessions?order=desc&"+limit, page)},
		{"one's detached sessions", list(d.Person, "/terminal/sessions?state=detached", 0)},
		{"a host's latest sessions", list(i.Owner(), "/terminal/sessions?order=desc&host_id="+host+"&"+limit, page)},
		{"a host's active sessions", list(i.Owner(), "/terminal/sessions?state=active&host_id="+host, 0)},
		{"the latest audit rows", list(i.Owner(), "/audit?order=desc&"+limit, page)},
		{"a host's latest audit rows", list(i.Owner(), "/audit?order=desc&host_id="+host+"&"+limit, page)},
		{"audit rows of a rare action", list(i.Owner(), "/audit?action=host.pair", 1)},
	}
}

// addHistory copies a real closed session and a real audit row. The copies'
// hashes are not made anew, so this chain does not verify.
func addHistory(t *testing.T, i *instance.Instance, sessions, rows int) {
	const (
		count   = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) `
		oldID   = `'01000000-0000-7000-8000-' || (100000000000 + %s)`
		session = `host_id, user_id, os_user, profile, opened_at, state, generation, grant_state, deadline, device_id, login_id,
			connection, started_at, input_at, closed_at, close_reason, close_detail, bytes_in, bytes_out, version`
		row = `action, outcome, actor_kind, actor_id, device_id, target_id, host_id, detail, hash, hash_mac`
	)
	db := openDatabase(t, i)
	for statement, want := range map[string]int{
		fmt.Sprintf(count+`INSERT INTO sessions (id, `+session+`) SELECT `+oldID+`, `+session+`
			FROM n, (SELECT * FROM sessions WHERE state = 'closed' LIMIT 1) s`, sessions, "i"): sessions,
		// They get the numbers below 0, and so lie before the real ones.
		fmt.Sprintf(count+`INSERT INTO audit (seq, at, session_id, `+row+`) SELECT i - 1 - %[1]d, at - %[1]d + i, `+oldID+`, `+row+`
			FROM n, (SELECT * FROM audit WHERE action = 'terminal.open' LIMIT 1) a`, rows, "i / 10"): rows,
	} {
		result, err := db.Exec(statement)
		check(t, err)
		if added, _ := result.RowsAffected(); int(added) != want {
			t.Fatalf("added %d rows, want %d", added, want)
		}
	}
}
