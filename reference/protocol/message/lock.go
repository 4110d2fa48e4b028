package message

import "bothy.example/terminal/reference/protocol"

// LockStatements brings a locked host more of the log. It belongs to [protocol.ExtLock].
type LockStatements struct {
	Statements []string `json:"statements"`
}

func (m *LockStatements) decode(d []byte) error {
	if err := protocol.DecodeJSON(d, m); err != nil {
		return err
	}
	if len(m.Statements) == 0 || len(m.Statements) > 100 {
		return invalid("/statements")
	}
	return nil
}

// Op implements [Message].
func (LockStatements) Op() string { return "lock.statements" }

// A Lock is what a locked host reports of itself (LCK-18).
type Lock struct {
	Code    string           `json:"code"` // the lock code that root gave
	Seq     int              `json:"seq"`
	Head    protocol.Bytes32 `json:"head,omitzero"`
	Console bool             `json:"console"`
}
