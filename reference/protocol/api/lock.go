package api

// LockPath is where the log of the lock is read and extended, after [Prefix].
const LockPath = "/lock/statements"

// The reasons of a [Problem] that belong to the lock.
const (
	ReasonHostLocked = "host_locked"
	ReasonLockMoved  = "lock_moved"
)

// LockLog is a part of the log. Seq is the length of the whole.
type LockLog struct {
	Statements []string `json:"statements"`
	Seq        int      `json:"seq"`
}

// LockAppendRequest is the body of POST /lock/statements.
type LockAppendRequest struct {
	Statements []string `json:"statements"`
	Reason     string   `json:"reason"`
	Replace    bool     `json:"replace,omitzero"` // the statements begin a new log
}
