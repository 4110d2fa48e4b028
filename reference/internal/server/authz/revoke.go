package authz

import (
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// Standing is every fact on which a running session depends.
type Standing struct {
	Person        Person
	Host          Host
	SessionUser   string // the account it runs in
	Profile       string
	UserDisabled  bool
	DeviceRevoked bool
	LoginEnded    protocol.CloseReason // empty while the login lasts
}

// Revoked returns why a session must end, or nothing if it may go on (AUZ-19).
// It shares its rules with Authorize, so what could not be opened cannot stay.
func Revoked(s Standing) protocol.CloseReason {
	switch {
	case s.UserDisabled:
		return protocol.ReasonUserDisabled
	case s.DeviceRevoked:
		return protocol.ReasonDeviceRevoked
	case s.LoginEnded != "":
		return s.LoginEnded
	case s.Host.State == api.HostDisabled:
		return protocol.ReasonHostDisabled
	case s.Host.State == api.HostRetired:
		return protocol.ReasonHostRetired
	case s.Host.State != api.HostActive:
		return protocol.ReasonHostRekeyed
	case !s.Person.Owner && !s.Person.Granted:
		return protocol.ReasonAccessRevoked
	}
	switch rule := belongs(s.Person, s.Host); {
	case rule == HolderOnly:
		return protocol.ReasonI6Violation
	case rule != Allowed || s.Person.SessionUser != s.SessionUser || s.Host.barred(s.Profile):
		return protocol.ReasonAccessRevoked
	}
	return ""
}

// Subject is whom a grant goes to.
type Subject struct {
	Group bool
	ID    protocol.ID
}

// I6 reports whether a host may carry these grants in force: a personal host
// just one, to its holder in person (AUZ-16).
func I6(llm protocol.LLMCredentials, holder protocol.ID, grants []Subject) bool {
	return llm != protocol.LLMPersonal || len(grants) == 0 || len(grants) == 1 && grants[0] == Subject{ID: holder}
}
