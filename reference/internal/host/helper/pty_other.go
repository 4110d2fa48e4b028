//go:build !linux

package helper

import (
	"errors"
	"os"
)

func checkMaster(*os.File) error           { return errors.ErrUnsupported }
func readNow(uintptr, []byte) (int, error) { return 0, errors.ErrUnsupported }

func readable(uintptr) bool { return true }
