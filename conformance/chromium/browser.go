package chromium

import (
	"slices"
	"testing"
)

// A Browser is a Chromium of one test's own.
type Browser struct {
	t      testing.TB
	driver *driver
}

// Launch starts Chromium with these flags, through a command such as nsenter.
func Launch(t testing.TB, through []string, flags ...string) Browser {
	t.Helper()
	d, err := start(slices.Concat(through, driverCommand(t), flags))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		d.requests.Close()
		<-d.gone
	})
	return Browser{t, d}
}

// Open is [Open] in this browser.
func (b Browser) Open(link string) *Tab {
	b.t.Helper()
	return b.driver.open(b.t, link)
}
