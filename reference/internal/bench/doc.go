// Package bench measures the real commands beside a bare PTY and OpenSSH. It
// holds one benchmark, which "make bench" runs; reference/docs/performance.md
// has the method and the figures.
package bench
