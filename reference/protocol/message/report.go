package message

import (
	"fmt"
	"slices"

	"bothy.example/terminal/reference/protocol"
)

// Report tells the server what a host offers and how its checks went.
type Report struct {
	Profiles            []Profile     `json:"profiles"`
	SessionUsers        []SessionUser `json:"session_users"`
	Doctor              []Finding     `json:"doctor"`
	IsServerHost        bool          `json:"is_server_host"`
	RequireLocalConfirm bool          `json:"require_local_confirm"`
	OSVersion           string        `json:"os_version,omitzero"`
	Lock                *Lock         `json:"lock,omitzero"` // while [protocol.ExtLock] is in force
}

// Op implements [Message].
func (Report) Op() string { return "report" }

// A Profile is a program that a host offers.
type Profile struct {
	Name        string               `json:"name"`
	DisplayName string               `json:"display_name"`
	Kind        protocol.ProfileKind `json:"kind"`
}

// A SessionUser is an account in which a host runs sessions.
type SessionUser struct {
	OSUser   string   `json:"os_user"`
	Workdirs []string `json:"workdirs"` // labels, never paths
	// OwnerAccount is accepted from other hosts, and such an account is never assigned.
	OwnerAccount bool `json:"owner_account,omitzero"`
}

// A Finding is the result of one check. A warning is OK and has a Code.
type Finding struct {
	Check       string `json:"check"`
	OK          bool   `json:"ok"`
	Code        string `json:"code,omitzero"`
	SessionUser string `json:"session_user,omitzero"`
}

// Checks returns the names of the eleven checks, HD1 to HD11.
func Checks() []string {
	return []string{
		"hd1_user", "hd2_groups", "hd3_sudo", "hd4_state_dir", "hd5_server_host", "hd6_llm_login",
		"hd7_profiles", "hd8_separation", "hd9_foreign_homes", "hd10_helper_integrity", "hd11_shared_locations",
	}
}

// The bounds on a report.
const (
	MaxProfiles     = 64
	MaxSessionUsers = 1024
	MaxWorkdirs     = 256
	MaxFindings     = 8192
	MaxLabel        = 256 // bytes of a display name, a label or os_version
)

// maxReport, in bytes of JSON, leaves room for the rest of a host in an answer of the API.
const maxReport = 768 << 10

// Validate checks the values of a report. The error is a [*protocol.FieldError].
func (r *Report) Validate() error {
	if err := ValidateOffer(r.Profiles, r.SessionUsers); err != nil {
		return err
	}
	if len(r.OSVersion) > MaxLabel {
		return invalid("/os_version")
	}
	missing := Checks()
	for i, f := range r.Doctor {
		if i >= MaxFindings || !protocol.ValidCode(f.Check) || f.Code != "" && !protocol.ValidCode(f.Code) ||
			f.SessionUser != "" && !protocol.ValidSessionUser(f.SessionUser) {
			return invalid("/doctor/%d", i)
		}
		missing = slices.DeleteFunc(missing, func(check string) bool { return check == f.Check })
	}
	if len(missing) > 0 {
		return invalid("/doctor")
	}
	return checkSize(r, "/doctor")
}

// ValidateOffer checks the profiles and session users of a report or a pairing request.
func ValidateOffer(profiles []Profile, users []SessionUser) error {
	seen := map[string]bool{}
	for i, p := range profiles {
		if i >= MaxProfiles || seen[p.Name] || !protocol.ValidProfileName(p.Name) || !p.Kind.Valid() || tooLong(p.DisplayName) {
			return invalid("/profiles/%d", i)
		}
		seen[p.Name] = true
	}
	clear(seen)
	for i, u := range users {
		if i >= MaxSessionUsers || seen[u.OSUser] || !protocol.ValidSessionUser(u.OSUser) ||
			len(u.Workdirs) > MaxWorkdirs || slices.ContainsFunc(u.Workdirs, tooLong) {
			return invalid("/session_users/%d", i)
		}
		seen[u.OSUser] = true
	}
	return checkSize(Report{Profiles: profiles, SessionUsers: users}, "/session_users")
}

func checkSize(report any, pointer string) error {
	if text, err := protocol.EncodeJSON(report); err != nil || len(text) > maxReport {
		return invalid("%s", pointer)
	}
	return nil
}

func tooLong(label string) bool { return len(label) > MaxLabel }

func invalid(format string, args ...any) error {
	return &protocol.FieldError{Pointer: fmt.Sprintf(format, args...), Code: protocol.FieldInvalid}
}
