package manage

import (
	"strings"
	"testing"
	"time"
)

// HST-47
func TestAnAccountExpiresAtTheStartOfItsDay(t *testing.T) {
	now := time.Unix(20000*24*60*60, 0)
	for date, want := range map[string]bool{"": false, "-1": false, "0": true, "1": true, "20000": true, " 20000 ": true, "20001": false} {
		shadow := "anna:!:1:0:9:7::1:\r\nann:!:1:0:9:7::" + date + ":\r\n"
		if got, err := expiredIn(shadow, "ann", now); got != want || err != nil {
			t.Errorf("%q: expired is %v, with %v", date, got, err)
		}
	}
	if got, err := expiredIn("ann:!:1:0:9:7::20000:", "ann", now.Add(-time.Second)); got || err != nil {
		t.Errorf("a second earlier, expired is %v, with %v", got, err)
	}
	if _, err := expiredIn("ann:::::::CANARY:", "ann", now); err == nil || strings.Contains(err.Error(), "CANARY") {
		t.Errorf("a damaged line gives %v", err)
	}
}
