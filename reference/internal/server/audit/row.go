package audit

import (
	"crypto/sha256"
	"encoding"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	macPurpose = "audit"
	columns    = `seq, at, action, outcome, actor_kind, actor_id, device_id, target_id, host_id, session_id, detail, hash, hash_mac`
)

// A row is an entry as it is stored.
type row struct {
	api.AuditEntry
	detail string
	mac    string // keeps someone who can write the database from hashing a new chain
}

func (r *row) fields() []any {
	return []any{&r.Seq, &r.At, &r.Action, &r.Outcome, &r.ActorKind, &r.ActorID, &r.DeviceID,
		&r.TargetID, &r.HostID, &r.SessionID, &r.detail, &r.Hash, &r.mac}
}

func scanRow(s store.Row) (r row, err error) {
	err = s.Scan(r.fields()...)
	return r, err
}

// hashAfter is the row's hash when it follows the row with that one (AUD-4).
func (r row) hashAfter(previous string) string {
	text := fmt.Appendf(nil, "bothy-audit/1\n%s\n%d\n%d\n%s\n%s\n%s\n", previous, r.Seq, r.At.UnixMicro(), r.Action, r.Outcome, r.ActorKind)
	for _, id := range []protocol.ID{r.ActorID, r.DeviceID, r.TargetID, r.HostID, r.SessionID} {
		if !id.IsZero() {
			text = append(text, id.String()...)
		}
		text = append(text, '\n')
	}
	sum := sha256.Sum256(append(text, r.detail...))
	return hex.EncodeToString(sum[:])
}

// A Name is that of a profile or a session user, or a version. In a detail it may be longer than a code.
type Name string

var (
	// codeForm admits IDs, codes and times. A token or a key in a detail would
	// be a mistake, and is too long for it.
	codeForm = regexp.MustCompile(`^[A-Za-z0-9_.:-]{1,40}$`)
	nameForm = regexp.MustCompile(fmt.Sprintf(`^[A-Za-z0-9_.+-]{1,%d}$`, protocol.MaxName))
)

// encodeDetail writes a flat JSON object with sorted names (AUD-3).
func encodeDetail(detail map[string]any) string {
	kept := map[string]any{}
	for name, value := range detail {
		if value, ok := scalar(value); ok && codeForm.MatchString(name) {
			kept[name] = value
		}
	}
	text, _ := json.Marshal(kept) // only strings, numbers and booleans
	return string(text)
}

func scalar(value any) (any, bool) {
	v := reflect.Indirect(reflect.ValueOf(value))
	if !v.IsValid() {
		return nil, false
	}
	if m, ok := v.Interface().(encoding.TextMarshaler); ok {
		text, err := m.MarshalText()
		return string(text), err == nil && !v.IsZero() && codeForm.Match(text)
	}
	switch {
	case v.Type() == reflect.TypeFor[Name]():
		return v.String(), nameForm.MatchString(v.String())
	case v.Kind() == reflect.String:
		return v.String(), codeForm.MatchString(v.String())
	case v.Kind() == reflect.Bool:
		return v.Bool(), true
	case v.CanInt():
		return v.Int(), true
	case v.CanUint():
		return v.Uint(), true
	}
	return nil, false
}
