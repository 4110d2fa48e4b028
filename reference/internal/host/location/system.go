package location

import "os"

// System is the machine's file system, as this process sees it.
type System struct{}

// Readlink implements [FS].
func (System) Readlink(path string) (string, error) { return os.Readlink(path) }
