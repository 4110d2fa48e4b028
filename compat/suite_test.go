//go:build compat && linux

package compat

import (
	"os"
	"testing"
)

func TestReleasedRunnerPassesToday(t *testing.T) {
	eachRole(t, func(t *testing.T, old build, role string) {
		conform(t, old, today, role, "--level", "hardened")
	})
}

func TestTodaysRunnerPassesTheRelease(t *testing.T) {
	eachRole(t, func(t *testing.T, old build, role string) {
		flags := []string{"--level", "base"}
		known := "known/" + old.name + "-" + role + ".txt"
		if _, err := os.Stat(known); err == nil {
			flags = append(flags, "--known-failing", known)
		}
		conform(t, today, old, role, flags...)
	})
}

func eachRole(t *testing.T, test func(t *testing.T, old build, role string)) {
	eachRelease(t, func(t *testing.T, old build) {
		for _, role := range []string{"device", "host"} {
			t.Run(role, func(t *testing.T) {
				t.Parallel()
				test(t, old, role)
			})
		}
	})
}

// conform runs the suite of one build on the adapter of another.
func conform(t *testing.T, judge, judged build, role string, flags ...string) {
	command := append([]string{judge.binary(t, runner), role, "--timeout", "60s", "--jobs", "4"}, flags...)
	run(t, ".", append(command, "--", judged.binary(t, adapter))...)
}
