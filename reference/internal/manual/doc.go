// Package manual holds the tests that keep reference/docs true. One follows the
// manual's commands, as written, on stock Debian machines under systemd. The
// others compare its commands, flags and settings with the programs, and
// ARCHITECTURE.md with the source.
package manual
