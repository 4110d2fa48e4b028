package soak

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/http"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// addHost creates a host, has pair redeem its code, and confirms it.
func addHost(ctx context.Context, i *instance.Instance, accounts map[protocol.ID]string, assignee protocol.ID,
	pair func(code string) (fingerprint string, err error),
) (id protocol.ID, err error) {
	code, err := i.Owner().CreateHost(ctx, api.CreateHostRequest{Name: rand.Text(), Reason: "soak", AssignedUserID: assignee})
	if err != nil {
		return id, err
	}
	fingerprint, err := pair(code.PairingCode)
	if err != nil {
		return id, err
	}
	view, err := i.Owner().Host(ctx, code.HostID)
	if err != nil {
		return id, err
	}
	request := api.ConfirmHostRequest{FingerprintPrefix: fingerprint[:9], LLMCredentials: protocol.LLMNone, Reason: "soak"}
	for person, name := range accounts {
		request.SessionUsers = append(request.SessionUsers, api.AssignmentRequest{UserID: person, OSUser: name})
	}
	_, err = i.Owner().ConfirmHost(ctx, view, request)
	return code.HostID, err
}

func grant(ctx context.Context, i *instance.Instance, person, host protocol.ID) (api.Grant, error) {
	return device.Call[api.Grant](ctx, i.Owner().Client, device.Request{Method: http.MethodPost, Path: "/grants", Body: api.GrantRequest{
		SubjectKind: api.SubjectUser, SubjectID: person, TargetKind: api.TargetHost, TargetID: host,
		Capabilities: []string{api.CapabilityTerminal}, Reason: "soak",
	}})
}

func revoke(ctx context.Context, i *instance.Instance, g api.Grant) error {
	_, err := device.Call[api.Grant](ctx, i.Owner().Client, device.Request{
		Method: http.MethodPost, Path: "/grants/" + g.ID.String() + "/revoke", Body: api.ReasonRequest{Reason: "soak"}})
	return err
}

// connectedHosts counts the hosts on which one could open.
func connectedHosts(t testing.TB, i *instance.Instance) (n int) {
	hosts, err := i.Owner().Hosts(t.Context())
	check(t, err)
	for _, h := range hosts {
		if h.Connected {
			n++
		}
	}
	return n
}

func awaitHosts(t testing.TB, i *instance.Instance, n int) {
	t.Helper()
	testkit.Eventually(t, "all hosts to be connected", func() bool { return connectedHosts(t, i) == n })
}

// openDatabase reaches the instance's database behind its back.
func openDatabase(t testing.TB, i *instance.Instance) *sql.DB {
	driver, source := "pgx", i.Settings["database.url"]
	if source == "" {
		driver, source = "sqlite", "file:"+i.Settings["server.state_dir"]+"/bothy.db?_pragma=busy_timeout(30000)&_pragma=cache_size(-500000)"
	}
	db, err := sql.Open(driver, source)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// vacuum does what PostgreSQL does by itself in production. The tests' cluster has that switched off.
func vacuum(t testing.TB, i *instance.Instance) {
	if i.Settings["database.url"] != "" {
		_, err := openDatabase(t, i).Exec(`VACUUM ANALYZE`)
		check(t, err)
	}
}
