package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/bus"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/internal/server/store"
)

// A daemon is PostgreSQL or PgBouncer, in namespaces of its own. Its socket is in dir.
type daemon struct {
	*testkit.Process
	t   *testing.T
	dir string
}

func newDaemon(t *testing.T) *daemon {
	if exec.Command("unshare", "-Urm", "true").Run() != nil {
		testkit.Skip(t, "there are no user namespaces", "run as root")
	}
	d := &daemon{t: t, dir: must.Get(os.MkdirTemp("", "bothy-db"))} // a socket's path must be short
	t.Cleanup(func() { os.RemoveAll(d.dir) })
	return d
}

// run gives script a small file system at ./disk. Neither program runs as root, so it is another user there.
func (d *daemon) run(program, pkg, script string) *daemon {
	var path string
	if found, _ := filepath.Glob(program); len(found) > 0 {
		path = filepath.Dir(found[0])
	} else {
		testkit.Skip(d.t, pkg+" is not installed", "apt-get install "+pkg)
	}
	cmd := exec.Command("unshare", "-Urm", "sh", "-ec",
		`mkdir -p disk; mount -t tmpfs -o size=16m tmpfs disk; exec unshare --map-user=1 --map-group=1 sh -ec "$0"`, script)
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), "PATH="+path+":"+os.Getenv("PATH"))
	d.Process = testkit.Start(d.t, cmd, new(testkit.Buffer))
	testkit.Eventually(d.t, pkg+" to answer", func() bool { return d.exec("SELECT 1") == nil })
	return d
}

const initdb = "initdb -D data -U postgres -A trust -E UTF8 --locale=C --no-sync"

func (d *daemon) postgres(prepare string) *daemon {
	d.run("/usr/lib/postgresql/*/bin/postgres", "postgresql", prepare+`
		exec postgres -D data -k "$PWD" -c listen_addresses= -c fsync=off -c shared_buffers=8MB -c dynamic_shared_memory_type=mmap`)
	d.t.Cleanup(func() { d.Stop(syscall.SIGQUIT) }) // SIGTERM would wait for its clients
	return d
}

func (d *daemon) exec(statement string) error {
	conn, err := pgx.Connect(d.t.Context(), databaseURL(d))
	if err != nil {
		return err
	}
	_, err = conn.Exec(d.t.Context(), statement)
	return errors.Join(err, conn.Close(d.t.Context()))
}

func databaseURL(daemons ...*daemon) string {
	var dirs []string
	for _, d := range daemons {
		dirs = append(dirs, d.dir)
	}
	return "postgres:///postgres?user=postgres&host=" + strings.Join(dirs, ",")
}

func pgbouncer(t *testing.T, behind *daemon, mode string) (url string) {
	d := newDaemon(t)
	OK(t, os.WriteFile(filepath.Join(d.dir, "ini"), fmt.Appendf(nil, `[databases]
postgres = host=%s user=postgres
[pgbouncer]
unix_socket_dir = %s
listen_port = 5432
auth_type = any
pool_mode = %s
`, behind.dir, d.dir, mode), 0o600))
	return databaseURL(d.run("/usr/sbin/pgbouncer", "pgbouncer", "exec pgbouncer ini"))
}

// startOn starts a server that writes often by itself, as it renews its lease.
func startOn(t *testing.T, url string, wrap func(*exec.Cmd)) *instance.Instance {
	return instance.Start(t, instance.Options{Wrap: wrap, Settings: map[string]string{"database.url": url, "terminal.sweep_interval": "50ms"}})
}

func awaitReadyz(t *testing.T, i *instance.Instance, status int) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprint("/readyz to say ", status), func() bool { return Raw(t, "GET", i.URL+"/readyz", "").StatusCode == status })
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	behind := newDaemon(t).postgres(initdb)
	url := pgbouncer(t, behind, "session")
	startOn(t, url, nil).Person("bob")

	db := must.Get(store.Open(t.Context(), store.Options{URL: url, Log: Log(t)}))
	defer db.Close()
	settings := func(q store.Querier) string {
		return must.Get(store.Column[string](q.Row(t.Context(), `SELECT current_setting('synchronous_commit') || ' ' ||
			current_setting('idle_in_transaction_session_timeout')`)))

	}
	Equal(t, "outside a Write", settings(db), "off 0")
	OK(t, db.Write(t.Context(), func(tx *store.Tx) error { Equal(t, "in a Write", settings(tx), "on 15s"); return nil }))

	// In transaction mode it would lose every note, and mix up the settings of its connections.
	url = pgbouncer(t, behind, "transaction")
	if _, err := bus.Open(t.Context(), store.Options{URL: url, Log: Log(t)}); err == nil || !strings.Contains(err.Error(), "session mode") {
		t.Errorf("got %v", err)
	}
}

// API-16
func TestPrimaryAndStandby(t *testing.T) {
	t.Parallel()
	primary := newDaemon(t).postgres(initdb)
	standby := newDaemon(t).postgres("pg_basebackup -D data -R -N -c fast -U postgres -h " + primary.dir)
	i := startOn(t, databaseURL(primary, standby), nil)
	i.Person("ann")

	primary.Stop(syscall.SIGINT)
	awaitReadyz(t, i, http.StatusServiceUnavailable)
	primary.postgres("")
	awaitReadyz(t, i, http.StatusOK)
	i.Person("bob")

	// In a switchover the old primary keeps its connections, and only stops taking writes.
	OK(t, primary.exec("ALTER SYSTEM SET default_transaction_read_only = on"))
	OK(t, primary.exec("SELECT pg_reload_conf()"))
	awaitReadyz(t, i, http.StatusServiceUnavailable)
	testkit.Eventually(t, "the standby to catch up", func() bool { return standby.exec("SELECT 1 / count(*) FROM users WHERE name = 'bob'") == nil })
	OK(t, standby.exec("SELECT pg_promote()"))
	awaitReadyz(t, i, http.StatusOK)
	i.Person("carol")

	// The first host of the URL now neither answers nor refuses.
	primary.Stop(syscall.SIGINT)
	mute := must.Get(net.Listen("unix", filepath.Join(primary.dir, ".s.PGSQL.5432")))
	defer mute.Close()
	OK(t, standby.exec("SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE usename = 'postgres' AND datname = 'postgres' AND pid <> pg_backend_pid()"))
	OK(t, standby.exec("DELETE FROM nodes"))
	testkit.Eventually(t, "the node to renew its lease", func() bool { return standby.exec("SELECT 1 / count(*) FROM nodes") == nil })
	mute.Close()
}

// fill uses up a file system that only the process pid sees.
func fill(t *testing.T, pid int, dir string) (free func()) {
	file := fmt.Sprintf("/proc/%d/root%s/ballast", pid, dir)
	if err := os.WriteFile(file, make([]byte, 17<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	return func() { OK(t, os.Remove(file)) }
}

func TestAFullDiskUnderSQLite(t *testing.T) {
	t.Parallel()
	dir, server := newDaemon(t).dir, new(exec.Cmd)
	i := startOn(t, "", func(cmd *exec.Cmd) {
		server, cmd.Path = cmd, must.Get(exec.LookPath("unshare"))
		cmd.Args = append([]string{"unshare", "-Urm", "sh", "-ec", `mount -t tmpfs -o size=16m,mode=700 tmpfs "$0"; exec "$@"`, dir}, cmd.Args...)
		cmd.Env = append(cmd.Env, "BOTHYD_SERVER_STATE_DIR="+dir)
	})
	free := fill(t, server.Process.Pid, dir)
	awaitReadyz(t, i, http.StatusServiceUnavailable)
	Equal(t, "asked again", Raw(t, "GET", i.URL+"/readyz", "").StatusCode, http.StatusServiceUnavailable)
	free()
	awaitReadyz(t, i, http.StatusOK)
	if log := i.Log.String(); !strings.Contains(log, "disk is full") {
		t.Errorf("the log does not give the cause:\n%s", log)
	}
}

// There a lease is still renewed, since that takes no new page.
func TestAFullDiskUnderPostgreSQL(t *testing.T) {
	t.Parallel()
	d := newDaemon(t).postgres(initdb + "; mkdir disk/tables")
	OK(t, d.exec("CREATE TABLESPACE small LOCATION '"+d.dir+"/disk/tables'"))
	OK(t, d.exec("ALTER DATABASE postgres SET default_tablespace = small"))
	i := startOn(t, databaseURL(d), nil)
	owner := i.Owner()
	free := fill(t, d.Process.Process.Pid, d.dir+"/disk")
	testkit.Eventually(t, "a change to be refused", func() bool {
		return owner.Do(t.Context(), device.Request{Method: "POST", Path: "/groups", Body: map[string]string{"name": rand.Text()}}, nil) != nil
	})
	for range 2 {
		Equal(t, "/readyz", Raw(t, "GET", i.URL+"/readyz", "").StatusCode, http.StatusServiceUnavailable)
	}
	free()
	awaitReadyz(t, i, http.StatusOK)
	i.Person("bob")
}
