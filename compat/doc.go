// Package compat holds today's code to each release: it builds the release from
// git history and runs the two against each other. Its tests carry the build tag
// compat, so that make compat runs them and make test does not.
package compat
