// Package layout names the account, files and units of an installed host.
package layout

import "time"

// ServiceUser is the account of the service, and its group.
const ServiceUser = "bothy-host"

// The files and folders that belong to root.
const (
	Program         = "/usr/local/bin/bothy-host"
	RunDir          = "/run/bothy-host"
	HelperDir       = RunDir + "/helpers"
	ManagerSocket   = RunDir + "/manager.sock"
	NotifySocket    = RunDir + "/notify.sock" // only under supervise
	UnitDir         = "/etc/systemd/system"
	SysctlFile      = "/etc/sysctl.d/60-bothy-host.conf"
	NeedrestartFile = "/etc/needrestart/conf.d/bothy-host.conf"
	PtraceScopeFile = "/proc/sys/kernel/yama/ptrace_scope" // only a kernel with Yama has it
	// The units read these for the environment of the service, and of the helpers.
	EnvironmentFile = "/etc/default/bothy-host"
	LocaleFile      = "/etc/default/locale"
)

// The systemd units. An instance of a template is named after its session user.
const (
	ServiceUnit       = "bothy-host.service"
	ManagerUnit       = "bothy-host-manager.service"
	ManagerSocketUnit = "bothy-host-manager.socket"
	HelperPrefix      = "bothy-host-helper@"
)

// DefaultPath is the PATH of a program whose command sets none.
const DefaultPath = "/usr/local/bin:/usr/bin:/bin"

// MaxGap is how long sessions wait for the successor of a service that has gone (SUR-8).
const MaxGap = 30 * time.Second

// ParkedFormat numbers all that a service leaves to the next: the journal, the record in it, and the
// helpers, which run on in their old version. Raise it with any change that either could misread (SUR-10).
const ParkedFormat = 1

// MaxParked is how many descriptors the service manager keeps for the service. A session has four, or six on pipes.
// Their names must fit one environment variable, of 128 KiB.
const MaxParked = 16000

// ExitReplaced is the exit code of a service that has left its sessions to the next.
const ExitReplaced = 75

// ExitRefused is the exit code on which no service manager starts the service again.
const ExitRefused = 78

// Units returns the names of the unit files.
func Units() []string {
	return []string{ServiceUnit, ManagerUnit, ManagerSocketUnit, HelperUnit(""), HelperSocketUnit("")}
}

// HelperSocket returns the socket of user's helper.
func HelperSocket(user string) string { return HelperDir + "/" + user + ".sock" }

// HelperUnit returns the unit that runs user's helper.
func HelperUnit(user string) string { return HelperPrefix + user + ".service" }

// HelperSocketUnit returns the unit that holds user's socket.
func HelperSocketUnit(user string) string { return HelperPrefix + user + ".socket" }
