package install

import (
	"bytes"
	"slices"
	"strconv"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/protocol/lock"
)

// SetLock locks the host to the log with this code, or unlocks it if there is none. The caller reloads the host.
func SetLock(configPath string, code lock.Code, console bool) error {
	return changeConfig(configPath, func(_ config.Config, text []byte) ([]byte, error) { return withLock(text, code, console) })
}

func withLock(text []byte, code lock.Code, console bool) ([]byte, error) {
	return edit(text, func(c *config.Config) { c.Lock, c.LockAllowsConsole = string(code), console }, func(text []byte) []byte {
		for _, l := range slices.Backward(parseLines(text)) {
			if slices.Equal(l.key, []string{"host_service", "lock"}) || slices.Equal(l.key, []string{"host_service", "lock_allows_console"}) {
				text = slices.Delete(text, l.start, l.end-1+len(firstLine(text[l.end-1:])))
			}
		}
		if console {
			text = withSetting(text, "lock_allows_console = true")
		}
		if code != "" {
			text = withSetting(text, "lock = "+strconv.Quote(string(code)))
		}
		return text
	})
}

// withSetting adds a line at the top of the table host_service.
func withSetting(text []byte, setting string) []byte {
	newline := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	at, addition := 0, "[host_service]"+newline+setting+newline
	for _, l := range parseLines(text) {
		if slices.Equal(l.key, usersKey[:1]) {
			if at, addition = l.end, setting+newline; text[l.end-1] != '\n' {
				addition = newline + addition
			}
		}
	}
	return slices.Insert(text, at, []byte(addition)...)
}
