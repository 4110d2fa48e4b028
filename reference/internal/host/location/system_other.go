//go:build !linux

package location

import "errors"

// Lstat fails, so that every path breaks the rule: only Linux's permissions are understood.
func (System) Lstat(string) (Node, error) { return Node{}, errors.ErrUnsupported }

// List fails like Lstat.
func (System) List(string) ([]string, error) { return nil, errors.ErrUnsupported }
