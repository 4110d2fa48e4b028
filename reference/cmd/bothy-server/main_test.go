package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"bothy.example/terminal/conformance/instance"
)

// shell runs scripts in one folder, with bothy-server on the PATH and an instance's settings.
func shell(t *testing.T, i *instance.Instance) func(script string) (string, error) {
	dir, model := t.TempDir(), i.Command()
	return func(script string) (string, error) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, append(model.Env, "PATH="+filepath.Dir(model.Path)+":"+os.Getenv("PATH"))
		// The machine may have a configuration of its own.
		cmd.Args[2] = strings.ReplaceAll(script, "bothy-server ", "bothy-server -c "+os.DevNull+" ")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
}

// AUD-5, AUD-7, IDN-21
func TestLookingAfterAnInstance(t *testing.T) {
	t.Parallel()
	i := instance.Start(t, instance.Options{})
	i.Person("bob")
	sh := shell(t, i)
	expect := func(script string, want ...string) {
		t.Helper()
		out, err := sh(script)
		for _, text := range want {
			if !strings.Contains(out, text) {
				err = errors.Join(err, errors.New("the output lacks "+text))
			}
		}
		if err != nil {
			t.Fatalf("%s\n%s\n%v", script, out, err)
		}
	}
	expect(`BOTHYD_SERVER_PUBLIC_URL=http://127.0.0.1 bothy-server check`, "is valid", "passkeys and the console cannot work")
	expect(`bothy-server audit export --after 1`, `"action":"user.create"`)
	expect(`bothy-server audit checkpoint > checkpoint.txt; bothy-server backup bothy.backup`, "master-secret")
	expect(`bothy-server keys rotate; bothy-server keys list`, "signs from", "RETIRES")
	expect(`bothy-server audit checkpoint > later.txt; bothy-server invite-owner " ann "`, i.URL+"/#invite=bothy_inv_")

	i.Stop(syscall.SIGTERM)
	expect(`rm "$BOTHYD_SERVER_STATE_DIR"/bothy.db*; bothy-server restore bothy.backup`, "WARNING: whatever was revoked")
	expect(`bothy-server keys replace-secret --yes`, "is replaced")
	expect(`bothy-server audit verify --checkpoint "$(cat checkpoint.txt)"`, "intact")
	expect(`! bothy-server audit verify --checkpoint "$(cat later.txt)"`, "is broken at row")
	i.Start()
	if log := i.Log.String(); !strings.Contains(log, "no owner yet") || !strings.Contains(log, "msg=stopped") {
		t.Errorf("the log is\n%s", log)
	}
}

func TestMistakesFailWithTheirCause(t *testing.T) {
	t.Parallel()
	sh := shell(t, instance.Start(t, instance.Options{}))
	cases := map[string]string{
		`bothy-server audit verfy`:                                      `unknown command "verfy"`,
		`bothy-server audit verify --checkpoint 12`:                     "a row number, a colon",
		`bothy-server audit export --host lab`:                          "--host",
		`bothy-server keys replace-secret`:                              "add --yes",
		`bothy-server invite-owner ""`:                                  "must not be empty",
		`bothy-server run`:                                              "server.listen",
		`bothy-server check --config nowhere.toml`:                      "nowhere.toml: no such file",
		`touch kept; bothy-server backup kept`:                          "exists already",
		`bothy-server backup - | bothy-server restore -`:                "not empty",
		`BOTHYD_SERVER_STATE_DIR=typo bothy-server audit verify`:        "no instance here",
		`BOTHYD_SERVER_STATE_DIR=typo bothy-server backup b`:            "no database to back up",
		`BOTHYD_TERMINAL_IDLE_TIMEOUT=5 bothy-server check`:             "terminal.idle_timeout",
		`BOTHYD_DATABASE_URL='postgres://u:hunter2@[' bothy-server run`: "database.url",
		`BOTHYD_SERVER_PUBLIC_URL=https://localhost BOTHYD_SERVER_TLS_CERT_FILE=c BOTHYD_SERVER_TLS_KEY_FILE=k bothy-server check`: "server.tls_cert_file",
	}
	for _, name := range []string{"bothy", "bothy.example.org.", "bothy.7"} {
		cases[`BOTHYD_SERVER_PUBLIC_URL=https://`+name+` BOTHYD_SERVER_TRUSTED_PROXIES=::1 bothy-server check`] = "passkeys"
	}
	if os.Geteuid() == 0 {
		cases[`mkdir theirs; chown 54321 theirs; BOTHYD_SERVER_STATE_DIR=theirs bothy-server invite-owner ann`] = "the owner of theirs"
	}
	for script, want := range cases {
		if out, err := sh(script); err == nil || !strings.Contains(out, want) || strings.Contains(out, "hunter2") {
			t.Errorf("%s: got %q, %v; want a failure with %q", script, out, err, want)
		}
	}
}
