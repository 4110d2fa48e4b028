package layout

// The sessions' runtime folders lie in memory that every account may write already. /run/user is
// systemd's, and leads to a manager whose services no revocation ends (HST-48).
const (
	RuntimeParent = "/dev/shm"
	RuntimePrefix = "bothy-run-"
	RuntimeDirs   = RuntimeParent + "/" + RuntimePrefix + "*"
)
