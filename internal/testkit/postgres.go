//go:build unix

package testkit

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// runCluster runs PostgreSQL on a Unix socket until its standard input ends.
// The test process holds the other end, so nothing stays behind however it exits.
const runCluster = `
trap '' INT HUP TERM PIPE
dir=$(mktemp -d /tmp/bothy-pg.XXXXXX) || exit
trap 'kill -QUIT $pid; wait; rm -rf "$dir"' EXIT
"$1/initdb" -D "$dir/data" -U postgres -A trust -E UTF8 --locale=C --no-sync >"$dir/log" 2>&1 || { cat "$dir/log"; exit; }
"$1/postgres" -D "$dir/data" -k "$dir" -c listen_addresses= -c fsync=off -c full_page_writes=off \
	-c max_connections=1000 -c shared_buffers=32MB -c autovacuum=off -c dynamic_shared_memory_type=mmap >"$dir/log" 2>&1 &
pid=$!
until "$1/pg_isready" -q -h "$dir" -U postgres; do
	kill -0 $pid || { cat "$dir/log"; exit; }
	sleep 0.05
done
echo "ready $dir"
read -r _
`

const nobody = 65534

var cluster struct {
	once     sync.Once
	dir      string
	err      error
	lifeline *exec.Cmd // keeps the script's standard input from the garbage collector
}

// sharedCluster is the variable that holds the folder of a parent process's cluster.
const sharedCluster = "TESTKIT_POSTGRES"

// SharePostgres starts a cluster for the tests that this process starts. It ends with this process.
func SharePostgres() error {
	bin := postgresBin()
	if bin == "" {
		return nil // each test skips by name
	}
	dir, err := startCluster(bin)
	if err != nil {
		return err
	}
	return os.Setenv(sharedCluster, dir)
}

// Postgres returns the URL of a fresh, empty database, which is dropped after
// the test. The tests of one process share a private cluster, and under
// [SharePostgres] those of all processes do.
func Postgres(t testing.TB) string {
	t.Helper()
	bin := postgresBin()
	if bin == "" {
		Skip(t, "PostgreSQL is not installed", "apt-get install postgresql")
	}
	cluster.once.Do(func() {
		if cluster.dir = os.Getenv(sharedCluster); cluster.dir == "" {
			cluster.dir, cluster.err = startCluster(bin)
		}
	})
	if cluster.err != nil {
		t.Fatalf("starting PostgreSQL: %v", cluster.err)
	}
	name := "test_" + strings.ToLower(rand.Text())
	administer(t, "CREATE DATABASE "+name+" STRATEGY FILE_COPY")
	t.Cleanup(func() { administer(t, "DROP DATABASE "+name+" WITH (FORCE)") })
	return databaseURL(name)
}

// PostgresOutage cuts every connection to a database from Postgres, and refuses
// new ones until the returned function is called.
func PostgresOutage(t testing.TB, database string) (end func()) {
	t.Helper()
	u, err := url.Parse(database)
	Check(t, err)
	name := strings.TrimPrefix(u.Path, "/")
	administer(t, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false")
	administer(t, "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = '"+name+"'")
	return func() { administer(t, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true") }
}

func databaseURL(name string) string {
	return "postgres:///" + name + "?user=postgres&host=" + cluster.dir
}

func administer(t testing.TB, statement string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*Patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, databaseURL("postgres"))
	Check(t, err)
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}

// postgresBin returns the folder of initdb, which Debian keeps off the PATH.
func postgresBin() string {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	if found, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(found)
	}
	return ""
}

func startCluster(bin string) (dir string, err error) {
	cmd := exec.Command("sh", "-c", runCluster, "sh", bin)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	if _, err := cmd.StdinPipe(); err != nil {
		return "", err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return "", err
	}
	cluster.lifeline = cmd
	var log strings.Builder
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if dir, ok := strings.CutPrefix(lines.Text(), "ready "); ok {
			return dir, nil
		}
		log.WriteString(lines.Text() + "\n")
	}
	return "", fmt.Errorf("it ended early:\n%s", &log)
}
