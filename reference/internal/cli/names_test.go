//go:build linux

package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/internal/server/store/storetest"
)

// A crowd is an instance whose database a test fills by itself, behind a proxy that counts requests.
type crowd struct {
	*fixture
	db       *store.DB
	requests atomic.Int32
	older    atomic.Bool // the server ignores match, names and results, as the first release does
	limited  atomic.Bool // the next request meets a rate limit
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{}
	o := storetest.SQLite(t)
	c.fixture = enrolled(t, func(cfg *config.Config) {
		server := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: cfg.Server.Listen})
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c.requests.Add(1)
			if c.limited.Swap(false) {
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			if query := r.URL.Query(); c.older.Load() {
				query.Del("match")
				query.Del("names")
				query.Del("results")
				query.Del("result")
				r.URL.RawQuery = query.Encode()
			}
			server.ServeHTTP(w, r)
		}))
		t.Cleanup(proxy.Close)
		cfg.Server.PublicURL, o.File = proxy.URL, cfg.SQLiteFile()
	})
	c.db = storetest.Open(t, o)
	return c
}

// copies adds n rows like a table's first. Their IDs end in 00000001 and so on, and
// the column that differs gets the value of an SQL expression of their number i.
func (c *crowd) copies(n int, table, same, column, value string) {
	c.t.Helper()
	if _, err := c.db.Exec(c.t.Context(), fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO %s (id, %s, %s) SELECT '01000000-0000-7000-8000-' || (100000000000 + i), %[3]s, %[5]s FROM n, (SELECT * FROM %[2]s LIMIT 1)`,
		n, table, same, column, value)); err != nil {
		c.t.Fatal(err)
	}
}

func (c *crowd) addHosts(n int, name string) {
	c.copies(n, "hosts", `state, key_generation, wrong_tries, disabled_reason, platform, host_version, llm_credentials,
		server_host, report, connection, reported, created_at, version`, "name", name)
}

// expect runs a command, which has to print want within so many requests, one of which fetches a nonce.
func (c *crowd) expect(want string, requests int32, args ...string) string {
	c.t.Helper()
	c.requests.Store(0)
	out, _ := c.command(args...).CombinedOutput()
	if !strings.Contains(string(out), want) || c.requests.Load() > requests {
		c.t.Errorf("bothy %v made %d requests, and printed %.300s", args, c.requests.Load(), out)
	}
	return string(out)
}

// API-18, DEV-4
func TestNamingOneOfMany(t *testing.T) {
	t.Parallel()
	c := newCrowd(t)
	c.open()
	c.run("sessions", "close", "demo")
	c.addHosts(2000, `'Lab ' || i`)
	c.copies(2000, "users", "is_owner, created_at", "name, name_key", `'p' || i, 'p' || i`)
	c.copies(3000, "sessions", `host_id, user_id, os_user, profile, opened_at, state, generation, grant_state, deadline, device_id,
		login_id, connection, input_at, closed_at, close_reason, close_detail, bytes_in, bytes_out`, "version", "1")
	c.run("hosts", "assign", "lab 1999", "p2000")

	c.expect("p2000", 4, "hosts", "show", " lab 1999")
	c.expect("Lab 7\n", 3, "hosts", "show", "00000007")
	c.expect("you can see no host", 2, "hosts", "show", "lab")
	c.expect("you can see no host", 0, "hosts", "show", " ")
	c.expect("SEQ", 3, "audit", "--session", "00002999")
	if rows := strings.Count(c.expect("closed", 8, "sessions", "--all"), "demo"); rows != 2*3001 {
		t.Errorf("the host and the person are named %d times", rows)
	}
	c.limited.Store(true)
	c.expect("is added", 9, "groups", "add", "team")

	c.older.Store(true)
	c.expect("p2000", 9, "hosts", "show", "lab 1999")
	c.expect("Lab 1999", 9, "audit", "--action", "host.manage")
	c.expect("this server is too old for", 3, "audit", "--refused")
}

// API-17
func TestNamingStoredDuplicates(t *testing.T) {
	t.Parallel()
	c := newCrowd(t)
	c.addHosts(4, `CASE i WHEN 1 THEN 'lab' WHEN 2 THEN 'LAB' WHEN 3 THEN 'lab' || char(8203) ELSE 'Jose' || char(769) END`)
	c.expect("00000003", 9, "hosts")
	c.expect("100000000002", 9, "hosts", "show", "lab")
	c.expect("100000000004", 9, "hosts", "show", "josé")
	c.expect("name_taken", 9, "hosts", "add", "josé")
	c.expect("shop is the host's new name", 9, "hosts", "rename", "00000002", " shop")
	c.expect("100000000001", 9, "hosts", "show", "lab") // as it is spelled, and so not the third
}
