package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

type auditFlags struct {
	action, person, host, session string
	about, device                 string
	denied, refused               bool
	since, until                  timeFlag
	last                          uint
}

func (a *app) auditCommand() *cobra.Command {
	var f auditFlags
	c := a.command("audit", "Show the audit log", func(ctx context.Context, _ []string) error {
		query, err := a.auditQuery(ctx, f)
		if err != nil {
			return err
		}
		entries, err := a.lastEntries(ctx, query, int(f.last))
		if err != nil {
			return err
		}
		if (f.about != "" || f.device != "" || f.refused) && len(entries) > 0 && entries[0].Result == "" { // it has ignored them
			return errors.New("this server is too old for --about, --device and --refused")
		}
		person, host := people.namer(ctx, a), hosts.namer(ctx, a)
		return table(a, entries, "SEQ TIME ACTION OUTCOME BY DEVICE HOST DETAIL", func(e api.AuditEntry) []string {
			name := func(id protocol.ID) string { return cmp.Or(e.Names[id], either(id.IsZero(), "", short(id))) }
			actor, on := name, name
			if e.Names == nil { // an older server sends none
				actor, on = person, host
			}
			return []string{fmt.Sprint(e.Seq), e.At.Local().Format(time.DateTime), e.Action, cmp.Or(e.Result, e.Outcome),
				either(e.ActorKind == api.SubjectUser, actor(e.ActorID), e.ActorKind), name(e.DeviceID), on(e.HostID), auditDetail(e)}
		})
	})
	c.Flags().StringVar(&f.action, "action", "", "only this `action`, such as terminal.open")
	a.nameFlag(c, &f.person, "person", "only what this `person` did", people.complete)
	a.nameFlag(c, &f.about, "about", "only what this `person` did, or what concerns them", people.complete)
	a.nameFlag(c, &f.device, "device", "only what was done from or to this `device`", devices.complete)
	a.nameFlag(c, &f.host, "host", "only what concerns this `host`", hosts.complete)
	c.Flags().StringVar(&f.session, "session", "", "only what concerns the session with this `ID`")
	c.Flags().BoolVar(&f.denied, "denied", false, "only the server's denials, with its routine requests for a step-up")
	c.Flags().BoolVar(&f.refused, "refused", false, "only what the server or a host refused, and openings that failed")
	c.Flags().Var(&f.since, "since", "from a date, or from a time ago such as 8h or 30d")
	c.Flags().Var(&f.until, "until", "up to a date, or up to a time ago")
	c.Flags().UintVarP(&f.last, "last", "n", 50, "show at most this `number` of rows, the latest ones")
	return c
}

func (a *app) auditQuery(ctx context.Context, f auditFlags) (url.Values, error) {
	person, personErr := people.id(ctx, a, f.person)
	about, aboutErr := people.id(ctx, a, f.about)
	from, deviceErr := a.anyDevice(ctx, f.device)
	host, hostErr := hosts.id(ctx, a, f.host)
	session, sessionErr := protocol.ParseID(strings.ToLower(strings.TrimSpace(f.session)))
	if sessionErr != nil {
		session, sessionErr = everySession.id(ctx, a, f.session)
	}
	moment := func(flag timeFlag) string {
		t := flag.before(time.Now())
		return either(t.IsZero(), "", t.UTC().Format(time.RFC3339))
	}
	return filter(map[string]any{
		"action": f.action, "actor_id": person, "host_id": host, "session_id": session,
		"person_id": about, "device_id": from, "result": either(f.refused, api.AuditDenied+","+api.AuditFailed, ""),
		"outcome": either(f.denied, api.AuditDenied, ""), "since": moment(f.since), "until": moment(f.until),
	}), cmp.Or(personErr, aboutErr, deviceErr, hostErr, sessionErr)
}

// anyDevice also finds a device that is logged out or revoked, and prefers none of those that share a name.
func (a *app) anyDevice(ctx context.Context, typed string) (protocol.ID, error) {
	if typed == "" {
		return protocol.ID{}, nil
	}
	every := devices
	every.gone, every.topic = nil, "audit"
	candidates, err := every.list(ctx, a, url.Values{"all": {"true"}, "match": {typed}})
	if err != nil {
		return protocol.ID{}, err
	}
	found, err := every.choose(candidates, typed)
	return found.ID, err
}

// lastEntries returns the latest rows, oldest first.
func (a *app) lastEntries(ctx context.Context, query url.Values, n int) ([]api.AuditEntry, error) {
	entries := []api.AuditEntry{}
	query.Set("names", "true")
	query.Set("results", "true")
	for len(entries) < n {
		query.Set("limit", strconv.Itoa(min(n-len(entries), 1000)))
		page, err := device.Call[api.Page[api.AuditEntry]](ctx, a.client, device.Request{Method: http.MethodGet, Path: "/audit", Query: query})
		if err != nil {
			return nil, err
		}
		if entries = append(entries, page.Items...); page.NextCursor == "" || len(page.Items) == 0 {
			break
		}
		query.Set("cursor", page.NextCursor)
	}
	slices.Reverse(entries)
	return entries, nil
}

func auditDetail(e api.AuditEntry) string {
	var detail map[string]json.RawMessage
	_ = json.Unmarshal(e.Detail, &detail) // --json shows what this cannot
	var parts []string
	if !e.SessionID.IsZero() {
		parts = append(parts, "session="+short(e.SessionID))
	}
	if name, known := e.Names[e.SessionID]; known {
		parts = append(parts, "name="+quoted(name))
	}
	if name, known := e.Names[e.TargetID]; known {
		parts = append(parts, "target="+quoted(name))
	}
	for _, name := range slices.Sorted(maps.Keys(detail)) {
		value := strings.Trim(string(detail[name]), `"`)
		if id, err := protocol.ParseID(value); err == nil {
			value = quoted(cmp.Or(e.Names[id], short(id)))
		}
		parts = append(parts, name+"="+value)
	}
	if e.End != nil && e.Action == "terminal.open" {
		parts = append(parts, "end="+cmp.Or(string(e.End.CloseDetail), string(e.End.CloseReason)), "after="+e.End.At.Sub(e.At).Round(time.Second).String())
	}
	return strings.Join(parts, " ")
}

// quoted keeps a name from reading as further details.
func quoted(name string) string {
	return either(strings.ContainsAny(name, ` ="`), strconv.Quote(name), name)
}
