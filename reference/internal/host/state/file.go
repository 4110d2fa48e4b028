package state

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"bothy.example/terminal/reference/internal/atomicfile"
)

const (
	formatVersion = 1
	maxFileSize   = 72 << 20 // the longest log of a lock
)

// A stored file carries a checksum, since a key or a name with one character
// changed would still parse.
type stored struct {
	Version int             `json:"version"`
	SHA256  string          `json:"sha256"` // of Data without white space
	Data    json.RawMessage `json:"data"`
}

func checksum(data []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, data) // what is not JSON then fails the comparison
	sum := sha256.Sum256(compact.Bytes())
	return hex.EncodeToString(sum[:])
}

// load reads a file into v. Its errors hold nothing of the file's content.
func load(dir, name string, v any) error {
	path := filepath.Join(dir, name)
	text, err := readFile(path)
	if err != nil {
		return err
	}
	var file stored
	switch err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &file); {
	case file.Version > formatVersion:
		return fmt.Errorf("%w: %s has format %d, and this bothy-host reads up to %d; install the newer bothy-host again",
			ErrDamaged, path, file.Version, formatVersion)
	case err != nil || file.Version < 1:
		return damaged(path, "is cut short or is not a state file")
	case file.SHA256 != checksum(file.Data) || json.Unmarshal(file.Data, v) != nil:
		return damaged(path, "does not match its checksum")
	}
	return nil
}

func damaged(path, how string) error {
	remedy := "move it and " + KeyFile + " away and pair again"
	switch filepath.Base(path) {
	case KeyFile:
		remedy = "move it away and pair again"
	case declarationFile:
		remedy = "move it away"
	case lockFile:
		remedy = "move it away; either way, give an owner's latest code to bothy-host lock, since the server could hide later revocations"
	case bindingsFile:
		remedy += ", which forgets whose account each session user is"
	}
	return fmt.Errorf("%w: %s %s; restore it from a backup, or %s", ErrDamaged, path, how, remedy)
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxFileSize))
}

func save(dir, name string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(stored{formatVersion, checksum(data), data}, "", "  ")
	if err != nil {
		return err
	}
	return replace(dir, name, append(text, '\n'))
}

// replace first removes the drafts that a kill has left, since they may hold keys.
func replace(dir, name string, text []byte) error {
	drafts, _ := fs.Glob(os.DirFS(dir), name+atomicfile.Draft+"*")
	for _, draft := range drafts {
		_ = os.Remove(filepath.Join(dir, draft))
	}
	return atomicfile.Publish(filepath.Join(dir, name), atomicfile.Text(text), os.Rename)
}
