// Package soak holds the tests that put real server processes under load, faults,
// old data and bad input, on loopback.
//
// `go test` runs them small, with a fixed seed, and judges invariants alone.
// `make soak` runs them at full size, and also prints how the figures compare
// with their targets. Only a broken invariant fails a run.
package soak
