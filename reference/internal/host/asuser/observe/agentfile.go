package observe

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"bothy.example/terminal/reference/internal/atomicfile"
)

const maxAgentFile = 32 << 20

var errNoObject = errors.New("the file holds no JSON object")

// An object keeps the members that this package does not know as they are.
type object map[string]json.RawMessage

// readObject reads one of the agent's files. Its errors quote nothing from the file.
func readObject(path string) (members object, err error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would block
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxAgentFile {
		return nil, errors.New(path + " is not a regular file of at most 32 MiB")
	}
	text, err := io.ReadAll(io.LimitReader(f, maxAgentFile))
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &members) != nil || members == nil {
		return nil, errNoObject
	}
	return members, nil
}

// approveKey keeps the agent from asking whether to use the organization's key
// (HST-12). Its preselected answer is No, which leads to a subscription login.
func approveKey(configDir, keyEnd string) error {
	const member = "customApiKeyResponses"
	path := filepath.Join(configDir, ".claude.json")
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	config, err := readObject(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		config, err = object{}, nil
	case errors.Is(err, errNoObject): // the agent would start afresh, and ask
		config, err = object{}, os.Rename(path, path+".damaged."+rand.Text())
	}
	if err != nil {
		return err
	}
	// What has another shape than the agent's is replaced.
	var responses object
	var approved, rejected []string
	if json.Unmarshal(config[member], &responses) != nil || responses == nil {
		responses = object{}
	}
	_ = json.Unmarshal(responses["approved"], &approved)
	_ = json.Unmarshal(responses["rejected"], &rejected)
	if slices.Contains(approved, keyEnd) && !slices.Contains(rejected, keyEnd) {
		return nil
	}
	without := func(ends []string) []string {
		return slices.DeleteFunc(append([]string{}, ends...), func(end string) bool { return end == keyEnd })
	}
	// Strings, and members that were just decoded, cannot fail.
	responses["approved"], _ = json.Marshal(append(without(approved), keyEnd))
	responses["rejected"], _ = json.Marshal(without(rejected))
	config[member], _ = json.Marshal(responses)
	return writeObject(path, config)
}

// writeObject replaces the file in one step, since an agent may be running.
func writeObject(path string, members object) error {
	return atomicfile.Publish(path, func(draft *os.File) error {
		out := json.NewEncoder(draft)
		out.SetIndent("", "  ")
		out.SetEscapeHTML(false)
		return out.Encode(members)
	}, os.Rename)
}
