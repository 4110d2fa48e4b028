package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"bothy.example/terminal/internal/testkit"
)

// An instance is the server's data, and its nodes while they run.
type instance struct {
	binary, dir string
	postgres    string // the URL through which database is made
	database    string
	url         string
	ca          string      // with https, the certificate in PEM
	tls         *tls.Config // which trusts it
	addresses   []string
	marks       []io.Closer
	environ     []string
	nodes       []*node
}

type node struct {
	*exec.Cmd
	ended chan struct{}
}

func newInstance(binary, postgres string, secure bool) (i *instance, err error) {
	i = &instance{binary: binary, postgres: postgres}
	for len(i.addresses) == 0 || postgres != "" && len(i.addresses) < 2 {
		address, mark, err := testkit.ReserveAddress()
		if err != nil {
			return nil, err
		}
		i.addresses, i.marks = append(i.addresses, address), append(i.marks, mark)
	}
	// Passkeys need a name. The path shows that nothing depends on having none.
	i.url = "http://" + strings.Replace(i.addresses[0], "127.0.0.1", "localhost", 1) + "/term"
	if i.dir, err = os.MkdirTemp("", "bothy-server"); err == nil && secure {
		err = i.secure()
	}
	return i, err
}

func (i *instance) pemFile() string { return filepath.Join(i.dir, "tls.pem") }

func (i *instance) secure() error {
	certificate, key := testkit.SelfSigned("localhost")
	i.url, i.ca = strings.Replace(i.url, "http", "https", 1), string(certificate)
	i.tls = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "localhost"}
	i.tls.RootCAs.AppendCertsFromPEM(certificate)
	return os.WriteFile(i.pemFile(), append(certificate, key...), 0o600)
}

func (i *instance) databaseKind() string {
	if i.postgres == "" {
		return "SQLite"
	}
	return "PostgreSQL"
}

// configure turns the settings into the server's environment.
func (i *instance) configure(settings map[string]int64) error {
	const unlimited = 1_000_000
	limit := cmp.Or(settings["rate_limit"], unlimited)
	delete(settings, "rate_limit")
	values := object{
		"server_public_url": i.url, "server_state_dir": i.dir, "server_log_level": "warn", "database_max_connections": 4,
		"limits_per_person": limit, "limits_per_address": limit, "limits_per_host": unlimited, "limits_audit_denials_per_day": unlimited,
	}
	for name, value := range settings {
		if name, isTime := strings.CutSuffix(name, "_ms"); isTime {
			values["terminal_"+name] = time.Duration(value) * time.Millisecond
		} else {
			values["terminal_"+name] = value
		}
	}
	if i.tls != nil {
		values["server_tls_cert_file"], values["server_tls_key_file"] = i.pemFile(), i.pemFile()
	}
	if i.postgres != "" {
		database, err := i.databaseURL()
		if err != nil {
			return err
		}
		values["database_url"] = database
	}
	i.environ = os.Environ()
	for name, value := range values {
		i.environ = append(i.environ, fmt.Sprintf("BOTHYD_%s=%v", strings.ToUpper(name), value))
	}
	return nil
}

func (i *instance) command(args ...string) *exec.Cmd {
	cmd := exec.Command(i.binary, append([]string{"-c", os.DevNull}, args...)...)
	cmd.Env, cmd.Stderr = i.environ, os.Stderr
	return cmd
}

func (i *instance) start(r request) (object, error) {
	if err := i.configure(r.Settings); err != nil {
		return nil, err
	}
	for _, address := range i.addresses {
		n := &node{i.command("run"), make(chan struct{})}
		n.Env = append(n.Environ(), "BOTHYD_SERVER_LISTEN="+address)
		if err := n.Start(); err != nil {
			return nil, err
		}
		go func() {
			_ = n.Wait() // the node's log says why
			close(n.ended)
		}()
		i.nodes = append(i.nodes, n)
		if err := i.awaitReady(n, address); err != nil {
			return nil, err
		}
	}
	return object{"url": i.url, "nodes": i.addresses, "ca": i.ca}, nil
}

func (i *instance) awaitReady(n *node, address string) error {
	scheme, _, _ := strings.Cut(i.url, ":")
	client := http.Client{Timeout: testkit.Patience, Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: i.tls}}
	for began := time.Now(); time.Since(began) < 4*testkit.Patience; {
		if answer, err := client.Get(scheme + "://" + address + "/readyz"); err == nil {
			if answer.Body.Close(); answer.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-n.ended:
			return fmt.Errorf("the server has ended: %s", n.ProcessState)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return errors.New("the server does not become ready")
}

func (i *instance) stop(r request) (object, error) {
	signal := syscall.SIGTERM
	if r.Kill {
		signal = syscall.SIGKILL
	}
	for _, n := range i.nodes {
		_ = n.Process.Signal(signal) // it may have ended
	}
	for _, n := range i.nodes {
		<-n.ended
	}
	i.nodes = nil
	return nil, nil
}

func (i *instance) rotateKeys(request) (object, error) { return nil, i.command("keys", "rotate").Run() }

// databaseURL makes the database at its first call.
func (i *instance) databaseURL() (string, error) {
	u, err := url.Parse(i.postgres)
	if err != nil {
		return "", errors.New("-postgres is no URL")
	}
	if i.database == "" {
		i.database = "conformance_" + strings.ToLower(rand.Text())
		err = i.administer("CREATE DATABASE " + i.database)
	}
	u.Path = "/" + i.database
	return u.String(), err
}

func (i *instance) cutDatabase(request) (object, error) {
	return nil, i.administer("ALTER DATABASE "+i.database+" ALLOW_CONNECTIONS false",
		"SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = '"+i.database+"'")
}

func (i *instance) restoreDatabase(request) (object, error) {
	return nil, i.administer("ALTER DATABASE " + i.database + " ALLOW_CONNECTIONS true")
}

func (i *instance) administer(statements ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*testkit.Patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, i.postgres)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// remove leaves nothing behind.
func (i *instance) remove() error {
	_, err := i.stop(request{Kill: true})
	err = errors.Join(err, os.RemoveAll(i.dir))
	if i.database != "" {
		err = errors.Join(err, i.administer("DROP DATABASE IF EXISTS "+i.database+" WITH (FORCE)"))
	}
	return err
}
