package manage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"
)

// expired reports whether user's account has reached its expiry date. Nothing else of the file leaves root.
func expired(user string, now time.Time) (bool, error) {
	shadow, err := os.ReadFile("/etc/shadow")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	return expiredIn(string(shadow), user, now)
}

// expiredIn reads the date as PAM does: a day since 1970, from whose start in UTC the account is locked out.
func expiredIn(shadow, user string, now time.Time) (bool, error) {
	const expiryField, secondsPerDay = 7, 24 * 60 * 60
	for line := range strings.Lines(shadow) {
		if !strings.HasPrefix(line, user+":") {
			continue
		}
		fields := strings.Split(line, ":")
		if len(fields) <= expiryField || strings.TrimSpace(fields[expiryField]) == "" {
			return false, nil
		}
		day, err := strconv.ParseInt(strings.TrimSpace(fields[expiryField]), 10, 64)
		if err != nil {
			return false, fmt.Errorf("the expiry date of %s in /etc/shadow is not a number", user)
		}
		return day >= 0 && now.Unix()/secondsPerDay >= day, nil
	}
	return false, nil
}
