// Package supervise is the service manager for machines without systemd. It
// runs as root, holds the helpers' sockets, and starts the service and each
// helper in their own accounts.
package supervise

import "log/slog"

// KeeperCommand is the subcommand of bothy-host that calls [Keep].
const KeeperCommand = "keep-helper"

// Options describe a supervisor.
type Options struct {
	Program    string // the bothy-host binary
	ConfigPath string
	Log        *slog.Logger
}
