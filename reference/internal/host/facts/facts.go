// Package facts says which of a device's terminal facts this machine can honour.
package facts

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// terminfo are the folders in which ncurses looks for every account.
var terminfo = []string{"/etc/terminfo", "/lib/terminfo", "/usr/share/terminfo"}

// Installed returns those of the facts (TRM-2) that this machine has. Without
// the others, a program gets the helper's terminal type and locale (TRM-3).
func Installed(ctx context.Context, facts []string) []string {
	locales := sync.OnceValue(func() []string {
		list, _ := exec.CommandContext(ctx, "/usr/bin/locale", "-a").Output() // a machine that cannot say has none
		return strings.Fields(normalize(string(list)))
	})
	return slices.DeleteFunc(slices.Clone(facts), func(fact string) bool {
		switch name, value, _ := strings.Cut(fact, "="); name {
		case "COLORTERM":
			return false
		case "TERM":
			return !slices.ContainsFunc(terminfo, func(folder string) bool {
				_, err := os.Stat(filepath.Join(folder, value[:1], value))
				return err == nil
			})
		default:
			return !slices.Contains(locales(), normalize(value))
		}
	})
}

// normalize gives the spellings of UTF-8 that the C library takes for one.
var normalize = strings.NewReplacer(".UTF-8", ".utf8", ".utf-8", ".utf8", ".UTF8", ".utf8").Replace
