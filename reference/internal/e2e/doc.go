// Package e2e holds tests of faults that remote terminals are known for. They
// run a real shell through the real device, server and host.
package e2e
