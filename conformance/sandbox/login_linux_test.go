package sandbox_test

import "bothy.example/terminal/internal/testkit"

// Under systemd the helper has a cgroup and no reaper, and a confined manager reads the expiry dates.
// HST-47, HST-48
func (j *journey) feelLikeALogin() {
	j.Sh("chmod 0 /etc/shadow") // as some distributions have it
	j.open(`echo $(stat -c '%U %a' $XDG_RUNTIME_DIR) $(who -m | grep -o '(bothy)')`, "term-1 700 (bothy)")
	j.Sh("usermod --expiredate 1 term-1")
	j.expect("bothy-host doctor", "account_expired (term-1)")
	j.awaitGone("-bash")
	testkit.Eventually(j.t, "the session's traces to go", func() bool { return j.Sh("who; ls /dev/shm") == "" })
	j.Sh("usermod --expiredate '' term-1; chmod 640 /etc/shadow")
}
