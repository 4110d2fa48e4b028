//go:build !unix

package main

// becomeOwner has nothing to do where files inherit their folder's rights.
func becomeOwner(string) error { return nil }
