//go:build !race

package testkit

import "testing"

const (
	binFolder = "test"
	raceFlag  = "-race=false"
)

func watchRaces(testing.TB) {}
