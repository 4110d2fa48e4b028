//go:build !unix

package main

// checkStateOwner has nothing to guard where files inherit their folder's rights.
func checkStateOwner(string) error { return nil }
