// Package terminaltest tests hosts, grants, sessions and the relay from outside:
// real nodes on both databases, with scripted hosts and devices on real sockets.
// Every WebSocket message of the server is checked against spec/schemas.
package terminaltest
