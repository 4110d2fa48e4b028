package sessions

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/protocol"
)

// An ending is how a link ends.
type ending struct {
	device, host relay.Close
	linger       time.Duration
	event        Event // for the row, unless the row is what ended the link
	awaitReason  bool  // the host may yet report that the session has ended
	counter      prometheus.Counter
}

var faults = map[relay.Cause]struct {
	code protocol.CloseCode
	name string
}{
	relay.Malformed: {protocol.CloseDecodeError, "malformed"},   // RLY-3
	relay.Slow:      {protocol.CloseSlowConsumer, "slow"},       // RLY-5
	relay.Silent:    {protocol.CloseHeartbeatTimeout, "silent"}, // RLY-17
}

// endingFor is the table of what follows when a side goes.
func (l *link) endingFor(e relay.End) ending {
	end := ending{device: noCounterpart, host: normal, linger: linger, event: Event{Kind: Parted}} // RLY-8
	fault, faulty := faults[e.Cause]
	switch code := e.Close.Code; {
	case faulty && e.Side == relay.Device:
		end.device = relay.Close{Code: fault.code}
	case faulty:
		end.host = relay.Close{Code: fault.code}
	case e.Cause == relay.Drained:
		end.host = sessionClosed(protocol.ReasonProcessExited)
	case e.Side == relay.Device && code == protocol.CloseHandshakeFailed: // RLY-14
		end.host, end.event = sessionClosed(protocol.ReasonOpenFailed), Event{Kind: Refused, Detail: protocol.DetailHandshakeFailed}
	case e.Side == relay.Device:
	case code == protocol.CloseInternalError && l.generation == 1: // RLY-21
		end.device, end.event = sessionClosed(protocol.ReasonOpenFailed), Event{Kind: Refused, Detail: protocol.DetailPTYFailed}
	case code == protocol.CloseInternalError: // there may be a PTY, which runs on
		end.device = relay.Close{Code: code, Reason: "host_failed"}
	case code == protocol.CloseHandshakeFailed && refusalDetail(e.Close) == protocol.DetailTokenInvalid && l.generation > 1 && !l.isAttach:
		// RLY-20: this is a second open token, and the first has started the PTY.
	case code == protocol.CloseTokenStale || code == protocol.CloseHandshakeFailed: // RLY-9
		detail := refusalDetail(e.Close)
		end.device, end.event = relay.Close{Code: code, Reason: string(detail)}, Event{Kind: Refused, Detail: detail}
	default:
		end.awaitReason = code == protocol.CloseNormal || code == protocol.CloseSessionClosed
	}
	return end
}

// refusalDetail lets no text of the host's own reach the device or the database.
func refusalDetail(c relay.Close) protocol.CloseDetail {
	switch detail := protocol.CloseDetail(c.Reason); {
	case detail.Valid() && detail.Code() == c.Code:
		return detail
	case c.Code == protocol.CloseTokenStale:
		return protocol.DetailTokenExpired
	}
	return protocol.DetailHandshakeFailed
}
