// Package modeltest ties the TLA+ models in tla/ to the code that ships. It has
// only tests; tla/README.md says what each of them shows.
package modeltest
