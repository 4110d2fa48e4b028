package state

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
)

const maxAPIKey = 4096

// Declaration returns the server's last word on the LLM login, or none.
func (d *Dir) Declaration() protocol.LLMCredentials {
	d.mu.Lock()
	defer d.mu.Unlock()
	return cmp.Or(d.declaration, protocol.LLMNone)
}

// Declare remembers it, for checks that run before the next login.
func (d *Dir) Declare(declaration protocol.LLMCredentials) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if declaration == cmp.Or(d.declaration, protocol.LLMNone) {
		return nil
	}
	if err := save(d.path, declarationFile, declaration); err != nil {
		return err
	}
	d.declaration = declaration
	return nil
}

// Situation reads what the checks need from the directory at path, without its
// lock. Before pairing there is no ServerURL.
func Situation(path string) (machine.Situation, error) {
	d := &Dir{path: path}
	if err := d.read(); err != nil {
		return machine.Situation{}, err
	}
	identity, _ := d.Identity()
	return machine.Situation{
		ServerURL: identity.ServerURL, LLMCredentials: d.Declaration(), EverBound: d.EverBound(), Recheck: func() {},
	}, nil
}

// ReadIdentity is [Dir.Identity] for the directory at path, without its lock.
func ReadIdentity(path string) (Identity, error) {
	d := &Dir{path: path}
	if err := d.read(); err != nil {
		return Identity{}, err
	}
	return d.Identity()
}

// Fingerprint returns that of the keys in the directory at path, without its lock.
func Fingerprint(path string) (string, error) {
	identity, err := ReadIdentity(path)
	if err != nil {
		return "", err
	}
	return identity.Fingerprint(), nil
}

// EverBound is [Dir.EverBound] for the directory at path, without its lock.
func EverBound(path string) ([]string, error) {
	s, err := Situation(path)
	return s.EverBound, err
}

// ReadAPIKey returns the organization's API key, or "" if none is stored.
func ReadAPIKey(path string) (string, error) {
	text, err := readFile(filepath.Join(path, APIKeyFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return cleanAPIKey(string(text))
}

// WriteAPIKey stores the key as it was typed or pasted. The file belongs to the caller's user.
func WriteAPIKey(path, key string) error {
	key, err := cleanAPIKey(key)
	if err != nil {
		return err
	}
	return replace(path, APIKeyFile, []byte(key+"\n"))
}

func cleanAPIKey(text string) (string, error) {
	key := strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	if key == "" || len(key) > maxAPIKey || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("an API key is one word of at most %d ASCII characters", maxAPIKey)
	}
	return key, nil
}
