// Package probe holds the questions that the service asks a session user's
// helper, and their answers. Package observe finds them in that account. The
// service judges, and believes an answer about that one account alone.
package probe

import (
	"context"

	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/host/machine"
)

// A Call is a request that a helper answers, with its types.
type Call[Request, Response any] struct{ Name string }

// Ask makes the call in user's account.
func (c Call[Request, Response]) Ask(ctx context.Context, helpers machine.Caller, user string, request Request) (response Response, err error) {
	err = helpers.Call(ctx, user, c.Name, request, &response)
	return response, err
}

// Inspect makes the observations of a full run.
var Inspect = Call[InspectRequest, Inspection]{"inspect"}

// An InspectRequest names what an account must not reach, and its working directories.
type InspectRequest struct {
	StateDir, KeyFile string
	Homes             []string
	Workdirs          []string
}

// An Inspection answers an [InspectRequest]. Its lists hold indexes into the request's.
type Inspection struct {
	Groups     []uint32 // those that the helper really has
	Sudo       bool
	ReadsState bool
	Protected  bool
	Listable   []int
	Workdirs   map[int]location.ID // those that resolve
}

// Watch makes the observations that precede every PTY.
var Watch = Call[WatchRequest, Observation]{"watch"}

// Scan is the entry scan, with the part of the location rule that is too slow for Watch.
var Scan = Call[Locations, ScanResult]{"scan"}

// Locations are a person's: these, the home and the config folder.
type Locations struct {
	Workdirs []string
	Others   []location.User
}

// A WatchRequest asks about the locations and, if Logins is set, about login files.
type WatchRequest struct {
	Locations
	Logins bool
}

// An Observation answers a [WatchRequest]. It holds nothing from inside a login file.
type Observation struct {
	HomeResolves bool
	Faults       []location.Fault
	LoginFiles   []LoginFile
}

// A ScanResult answers a scan.
type ScanResult struct{ Entries, Faults []location.Fault }

// A Login is all that leaves an account about its logins (HST-23).
type Login string

// Any value but NoLogin counts as a subscription.
const (
	NoLogin      Login = "none"
	Subscription Login = "subscription"
	// UnknownFile is a .credentials.json that cannot be read, or that has members of an unknown kind.
	UnknownFile Login = "unknown file"
	// UnknownToken is a token that was not shown to be a gateway's key.
	UnknownToken Login = "unknown token"
)

// A LoginFile is a .credentials.json that counts as a login.
type LoginFile struct {
	Path  string
	Login Login
}

// AuthStatus asks the coding agent for its login. It fails if the agent names none.
var AuthStatus = Call[Agent, Login]{"auth_status"}

// An Agent is claude_bin, resolved and trusted, with the fixed search list.
type Agent struct {
	Path       string
	SearchPath []string
}

// Prepare readies the folders in which a claude profile is about to start.
var Prepare = Call[PrepareRequest, Preparation]{"prepare"}

// A PrepareRequest names the chosen working directory.
type PrepareRequest struct {
	Workdir  string
	Personal bool
	Others   []location.User
	// On an organization's host:
	KeyEnd string // the end of the API key, by which the agent remembers it
	CAFile string // claude_ca_file, if set
}

// A Preparation holds resolved paths, unless Shared says that one breaks the location rule.
type Preparation struct {
	Shared    bool
	Workdir   string
	ConfigDir string // empty on a personal host whose holder sets none
}

// Logins lists where an account keeps subscription logins, and removes them if asked to (HST-46).
var Logins = Call[LoginsRequest, []LoginPlace]{"logins"}

// A LoginsRequest has an empty Agent.Path if the agent is not to be run.
type LoginsRequest struct {
	Agent  Agent
	Remove bool
}

// A LoginPlace holds nothing from inside a file.
type LoginPlace struct {
	Kind PlaceKind
	Path string // empty for InAgent
}

// A PlaceKind says how a login is kept, and so what its removal takes away.
type PlaceKind string

// The kinds of place.
const (
	InFile     PlaceKind = "file"     // all of a .credentials.json
	BesideMCP  PlaceKind = "members"  // those of its members that are no MCP secrets
	BehindLink PlaceKind = "link"     // a link in its place
	InSettings PlaceKind = "settings" // variables under env
	InAgent    PlaceKind = "agent"    // wherever the agent has put it, such as a keyring
)
