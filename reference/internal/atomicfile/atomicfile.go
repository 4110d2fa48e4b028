// Package atomicfile replaces private files on every platform; renameio does not build for Windows.
package atomicfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Write leaves at path either the old file, or one with text and the mode 0600.
func Write(path string, text []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() { // renaming would replace /dev/stdout itself
		return fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer os.Remove(f.Name())
	_, err = f.Write(text)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
