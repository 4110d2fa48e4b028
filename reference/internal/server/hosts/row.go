package hosts

import (
	"context"
	"strconv"
	"strings"
	"time"

	"bothy.example/terminal/reference/internal/server/authz"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/node"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// Host is a row of the table hosts.
type Host struct {
	ID   protocol.ID
	Name string
	Life
	CreatedAt time.Time
	Version   int64 // counts changes by owners and of state, not reports

	LLM        protocol.LLMCredentials
	Holder     protocol.ID
	Assignee   protocol.ID
	ServerHost bool // as declared
	Limits     Limits

	codeMAC       *string
	codeExpiresAt time.Time
	NoiseKey      protocol.Bytes32
	AuthKey       protocol.Bytes32
	Platform      string
	HostVersion   string
	Report        message.Report

	Connection int64       // counts control connections
	Node       protocol.ID // has the latest one; zero if none has, or that node has died
	Reported   bool        // on that connection
	LastSeenAt time.Time
}

const columns = `id, name, state, key_generation, wrong_tries, disabled_reason, created_at, version,
	llm_credentials, holder_id, assignee_id, server_host, code_mac, code_expires_at, noise_key, auth_key,
	platform, host_version, report, connection, node_id, reported, last_seen_at, limits`

func (h *Host) fields() []any {
	return []any{&h.ID, &h.Name, &h.State, &h.KeyGeneration, &h.WrongTries, &h.DisabledReason, &h.CreatedAt, &h.Version,
		&h.LLM, &h.Holder, &h.Assignee, &h.ServerHost, &h.codeMAC, &h.codeExpiresAt, &h.NoiseKey, &h.AuthKey,
		&h.Platform, &h.HostVersion, store.JSON(&h.Report), &h.Connection, &h.Node, &h.Reported, &h.LastSeenAt, store.JSON(&h.Limits)}
}

var (
	selectHosts = `SELECT ` + columns + `, ` + node.Lives("hosts.node_id") + ` FROM hosts WHERE `
	upsertHost  = store.Upsert("hosts", columns)
)

func scanHost(r store.Row) (*Host, error) {
	h, nodeLives := new(Host), false
	err := r.Scan(append(h.fields(), &nodeLives)...)
	if !nodeLives {
		h.Node = protocol.ID{}
	}
	return h, err
}

// Load reads a host, or returns store.ErrNotFound.
func Load(ctx context.Context, q store.Querier, id protocol.ID) (*Host, error) {
	return scanHost(q.Row(ctx, selectHosts+`id = $1`, id))
}

// Where reads the hosts that meet an SQL condition.
func Where(ctx context.Context, q store.Querier, condition string, args ...any) ([]*Host, error) {
	return store.All(ctx, q, scanHost, selectHosts+condition, args...)
}

// Save writes h, which was read in tx.
func (h *Host) Save(ctx context.Context, tx *store.Tx) error {
	_, err := tx.Exec(ctx, upsertHost, h.fields()...)
	return err
}

// Apply takes h through e, with all that follows from its new state, and
// reports whether e can happen now. The caller saves h.
func (s *Service) Apply(tx *store.Tx, h *Host, e Event) bool {
	before := h.State
	next, ok := h.Step(e, s.Config.Terminal.FingerprintMaxAttempts)
	if !ok {
		return false
	}
	h.Life, h.codeMAC, h.codeExpiresAt = next, nil, time.Time{} // LIF-3, LIF-6
	if h.State == api.HostPairing {                             // LIF-5, LIF-6
		h.NoiseKey, h.AuthKey, h.Report = protocol.Bytes32{}, protocol.Bytes32{}, message.Report{}
	}
	if !h.mayConnect() { // LIF-7
		h.Connection, h.Node = h.Connection+1, protocol.ID{}
	}
	if before == api.HostActive {
		tx.RightsChanged()
	}
	s.Bus.Publish(tx, bus.Note{Topic: bus.HostChanged, Host: h.ID})
	return true
}

func (h *Host) mayConnect() bool { return h.State == api.HostActive || h.State == api.HostConfirming }

// Connected reports whether h has a control connection that has reported (WSC-13).
func (h *Host) Connected() bool { return !h.Node.IsZero() && h.Reported }

// Fingerprint returns the fingerprint of h's keys, if it has any.
func (h *Host) Fingerprint() string {
	if h.NoiseKey == (protocol.Bytes32{}) {
		return ""
	}
	return protocol.Fingerprint(h.NoiseKey, h.AuthKey)
}

// Facts returns what authorization needs of h.
func (h *Host) Facts() authz.Host {
	return authz.Host{
		State: h.State, Connected: h.Connected(), ServerHost: h.ServerHost || h.Report.IsServerHost,
		Assignee: h.Assignee, LLM: h.LLM, Holder: h.Holder,
		Profiles: h.Report.Profiles, SessionUsers: h.Report.SessionUsers,
	}
}

func (h *Host) etag() string { return `"` + strconv.FormatInt(h.Version, 10) + `"` }

// PersonColumns is SQL for the Granted and SessionUser of an authz.Person. Its
// arguments are SQL for the host, the person and the time.
func PersonColumns(host, person, now string) string {
	return granted(host, person, now) + `, (SELECT a.os_user FROM assignments a
		WHERE a.host_id = ` + host + ` AND a.user_id = ` + person + ` AND a.ended_at IS NULL)`
}

func granted(host, person, now string) string {
	return `EXISTS (SELECT 1 FROM grants g WHERE g.host_id = ` + host + ` AND ` + inForce(now) + ` AND ` + heldBy(person) + `)`
}

// GrantsEnd is SQL for when the last of a person's grants on a host expires, or NULL if one never does.
func GrantsEnd(host, person string) string {
	return `(SELECT CASE WHEN count(*) = count(g.expires_at) THEN max(g.expires_at) END FROM grants g
		WHERE g.host_id = ` + host + ` AND ` + inForce("0") + ` AND ` + heldBy(person) + `)`
}

// inForce is the condition that the grant g counts (AUZ-18).
func inForce(now string) string {
	return strings.ReplaceAll(`g.revoked_at IS NULL AND (g.expires_at IS NULL OR g.expires_at > NOW)
		AND NOT EXISTS (SELECT 1 FROM user_groups ug WHERE ug.id = g.group_id AND ug.deleted_at IS NOT NULL)`, "NOW", now)
}

func heldBy(person string) string {
	return `(g.user_id = ` + person + ` OR EXISTS (SELECT 1 FROM group_members m
		WHERE m.group_id = g.group_id AND m.user_id = ` + person + `))`
}

// Standing reads a person's grant and session user on a host.
func Standing(ctx context.Context, q store.Querier, host, person protocol.ID, owner bool, now time.Time) (authz.Person, error) {
	p := authz.Person{ID: person, Owner: owner}
	err := q.Row(ctx, `SELECT `+PersonColumns("$1", "$2", "$3"), host, person, now).Scan(&p.Granted, &p.SessionUser)
	return p, err
}
