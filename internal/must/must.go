// Package must panics on an error that only a fault of the program can cause,
// or that comes from a step that is not what a test is about.
package must

// Do panics if err is not nil.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}

// Get returns value, and panics if err is not nil.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}
