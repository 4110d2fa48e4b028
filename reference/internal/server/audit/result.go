package audit

import (
	"context"
	"strconv"
	"strings"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol/api"
)

// Results are all that a row can come to.
var Results = []string{api.AuditAllowed, api.AuditFailed, api.AuditDenied, api.AuditStepUp}

// result is the SQL for what came of a row (AUD-11). A row is written before the
// host answers, so the session, or a later row of it, has to tell.
const result = `CASE
	WHEN audit.outcome = 'denied' AND audit.detail LIKE '%"code":"step_up_required"%' THEN 'step_up'
	WHEN audit.outcome = 'denied' THEN 'denied'
	WHEN audit.action NOT IN ('terminal.open', 'terminal.attach') THEN 'allowed'
	WHEN EXISTS (SELECT 1 FROM sessions s WHERE s.id = audit.session_id
		AND s.started_at IS NULL AND s.close_reason IN ('open_failed', 'host_policy_violation')) THEN 'failed'
	WHEN audit.action = 'terminal.attach' AND (
		SELECT a.action = 'terminal.stream' OR a.detail LIKE '%"close_reason":"open_failed"%' FROM audit a
		WHERE a.session_id = audit.session_id AND a.seq > audit.seq AND (a.action = 'terminal.terminate'
			OR a.action = 'terminal.attach' AND a.outcome = 'allowed' OR a.action = 'terminal.stream' AND a.actor_kind = 'host')
		ORDER BY a.seq LIMIT 1) THEN 'failed'
	ELSE 'allowed' END`

// AddResults gives each entry its Result, and the End of its session if that has ended.
func (l *Log) AddResults(ctx context.Context, entries []api.AuditEntry) error {
	bySeq, numbers := map[int64]*api.AuditEntry{}, []string{"NULL"} // a list cannot be empty
	for i, e := range entries {
		bySeq[e.Seq], numbers = &entries[i], append(numbers, strconv.FormatInt(e.Seq, 10))
	}
	return l.db.Each(ctx, func(r store.Row) error {
		var seq int64
		var result string
		var end api.AuditEnd
		if err := r.Scan(&seq, &result, &end.At, &end.CloseReason, &end.CloseDetail, &end.ExitCode); err != nil {
			return err
		}
		if bySeq[seq].Result = result; !end.At.IsZero() {
			bySeq[seq].End = &end
		}
		return nil
	}, `SELECT seq, `+result+`, closed_at, close_reason, close_detail, exit_code
		FROM audit LEFT JOIN sessions ON sessions.id = session_id WHERE seq IN (`+strings.Join(numbers, ", ")+`)`)
}
