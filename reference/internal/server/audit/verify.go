package audit

import (
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/store"
)

// batch is how many rows one query reads, so that no read outlasts its timeout.
const batch = 2000

// A Checkpoint names a row and its hash. Kept somewhere else, it later shows
// that the chain has not been cut short.
type Checkpoint struct {
	Seq  int64
	Hash string
}

var (
	genesis        = Checkpoint{Hash: strings.Repeat("0", 64)}
	checkpointForm = regexp.MustCompile(`^(\d{1,18}):([0-9a-f]{64})$`)
)

func (c Checkpoint) String() string { return strconv.FormatInt(c.Seq, 10) + ":" + c.Hash }

// ParseCheckpoint reads what String wrote, as a person may paste it.
func ParseCheckpoint(text string) (Checkpoint, error) {
	m := checkpointForm.FindStringSubmatch(strings.ToLower(strings.Trim(text, " \t\r\n\uFEFF")))
	if m == nil {
		return Checkpoint{}, errors.New("a checkpoint is a row number, a colon and 64 hex digits")
	}
	seq, err := strconv.ParseInt(m[1], 10, 64)
	return Checkpoint{seq, m[2]}, err
}

// Head returns the checkpoint of the last row.
func (l *Log) Head(ctx context.Context) (Checkpoint, error) { return head(ctx, l.db) }

func head(ctx context.Context, q store.Querier) (c Checkpoint, err error) {
	err = q.Row(ctx, `SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1`).Scan(&c.Seq, &c.Hash)
	if errors.Is(err, store.ErrNotFound) {
		return genesis, nil
	}
	return c, err
}

// A Break is the first place at which the chain is not as it was written.
type Break struct {
	Seq  int64
	What string
}

func (b *Break) Error() string {
	return fmt.Sprintf("the audit chain is broken at row %d: %s", b.Seq, b.What)
}

// Verify checks every row, and that the chain passes through each checkpoint
// (AUD-5). It returns the last row's checkpoint, or a *Break.
func (l *Log) Verify(ctx context.Context, earlier ...Checkpoint) (Checkpoint, error) {
	last := genesis
	err := walk(ctx, l.db, func(r row) error {
		if err := l.check(r, last); err != nil {
			return err
		}
		last = Checkpoint{r.Seq, r.Hash}
		for _, c := range earlier {
			if c.Seq == last.Seq && c != last {
				return &Break{c.Seq, "it is not the row that the checkpoint was taken of"}
			}
		}
		return nil
	})
	for _, c := range earlier {
		if err == nil && c.Seq > last.Seq {
			err = &Break{last.Seq + 1, fmt.Sprintf("the chain ends before it, but once reached row %d", c.Seq)}
		}
	}
	return last, err
}

func (l *Log) check(r row, previous Checkpoint) error {
	switch {
	case r.Seq != previous.Seq+1:
		return &Break{previous.Seq + 1, fmt.Sprintf("row %d stands in its place", r.Seq)}
	case r.Hash != r.hashAfter(previous.Hash):
		return &Break{r.Seq, "it was edited or moved"}
	case !hmac.Equal([]byte(r.mac), []byte(l.secret.MAC(macPurpose, r.Hash))):
		return &Break{r.Seq, "it was not written by a holder of the master secret"}
	}
	return nil
}

// Rekey checks the chain and marks each row under a new master secret. Hashes,
// and so checkpoints, stay as they are.
func (l *Log) Rekey(ctx context.Context, tx *store.Tx, secret keys.Secret) error {
	last := genesis
	return walk(ctx, tx, func(r row) error {
		if err := l.check(r, last); err != nil {
			return err
		}
		last = Checkpoint{r.Seq, r.Hash}
		_, err := tx.Exec(ctx, `UPDATE audit SET hash_mac = $1 WHERE seq = $2`, secret.MAC(macPurpose, r.Hash), r.Seq)
		return err
	})
}

// walk visits all rows in order, a number below 1 included.
func walk(ctx context.Context, q store.Querier, visit func(row) error) error {
	for after := int64(-1 << 63); ; {
		rows, err := store.All(ctx, q, scanOrBreak, `SELECT `+columns+` FROM audit WHERE seq > $1 ORDER BY seq LIMIT $2`, after, batch)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, r := range rows {
			if err := visit(r); err != nil {
				return err
			}
			after = r.Seq
		}
	}
}

func scanOrBreak(s store.Row) (row, error) {
	r, err := scanRow(s)
	if err != nil && !errors.Is(err, store.ErrUnavailable) {
		return r, &Break{r.Seq, "it holds a value of the wrong form"}
	}
	return r, err
}
