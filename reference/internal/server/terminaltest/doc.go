// Package terminaltest tests what the reference server does with hosts, grants, sessions and the relay beyond what
// the specification asks of every server; for that, see conformance/internal/servercases. It runs real nodes
// on both databases, with scripted hosts and devices on real sockets, and can reach into the database and the metrics.
package terminaltest
