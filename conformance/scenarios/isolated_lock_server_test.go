//go:build linux

package scenarios

import (
	"bytes"
	"database/sql"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	_ "modernc.org/sqlite"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// serverSteps are what whoever controls the scenario's own server does with it.
func (l *lockLab) serverSteps(sc stepper) {
	w := l.w
	sc.Step(`^the server has enrolled a device of its own as alice, called mallory$`, func() {
		l.homes["mallory"] = w.enrol(w.instance().InviteOwner("alice"))
	})
	sc.Step(`^the server revokes bob's grant, with no signature$`, func() { w.revokeGrant(l.grant) })
	sc.Step(`^the server gives bob a grant$`, l.grantBob)
	sc.Step(`^the server logs bob out, and he enrols again$`, func() {
		l.sql(`UPDATE logins SET ended_at = created_at, end_reason = 'logout' WHERE user_id = (SELECT id FROM users WHERE name = 'bob')`)
		if l.run("bob", "bothy whoami") == 0 {
			w.T.Fatal("bob is still logged in")
		}
		l.must("bob", "bothy enrol "+w.instance().Invite(w.instance().Person("bob").ID).URL)
	})
	// An honest server and bothy itself would spare a locked host the openings that it refuses (LCK-21).
	sc.Step(`^the server never tells that a host is locked$`, func() {
		l.hidden = true
		l.sql(`CREATE TRIGGER hide AFTER UPDATE OF report ON hosts BEGIN UPDATE hosts SET report = json_remove(report, '$.lock'); END`)
	})
	sc.Step(`^the server swaps the accounts of alice and bob$`, func() {
		l.sql(`UPDATE assignments SET os_user = '-' || os_user; UPDATE assignments SET os_user = iif(os_user = '-bob', 'alice', 'bob')`)
	})
	sc.Step(`^the server drops the last statement$`, func() {
		l.sql(`DELETE FROM lock_statements WHERE seq = (SELECT max(seq) FROM lock_statements)`)
	})
	sc.Step(`^the server pairs its own machine in place of lab$`, func() { l.pairOwnMachine(l.newCode()) })
	sc.Step(`^the server's own machine is the host spare$`, func() {
		l.pairOwnMachine(ask[api.PairingCode](w, "POST /hosts", api.CreateHostRequest{Name: "spare", Reason: "test"}))
	})

	sc.Step(`^the server tells no more lies$`, func() { l.front.tell(lies{}) })
	sc.Step(`^the server puts the profile other into each opening$`, func() { l.front.tell(lies{profile: "other"}) })
	sc.Step(`^the server takes the lock out of each opening$`, func() { l.front.tell(lies{noOffer: true}) })
	sc.Step(`^the server feigns an error at each statement$`, func() { l.front.tell(lies{noStatements: true}) })
	sc.Step(`^the server claims the true fingerprint for it$`, func() { l.front.tell(lies{fingerprint: l.fingerprint}) })
	sc.Step(`^the server also hides the host's second key$`, func() { l.front.tell(lies{fingerprint: l.fingerprint, noAuthKey: true}) })
}

func (l *lockLab) pairOwnMachine(code api.PairingCode) {
	h := l.machine("the server's machine")
	l.falseFingerprint = l.pair(h, code)
	l.supervise(h)
}

func (l *lockLab) sql(statements string) {
	db, err := sql.Open("sqlite", "file:"+l.w.instance().Settings["server.state_dir"]+"/bothy.db?_pragma=busy_timeout(30000)")
	l.w.check(err)
	defer db.Close()
	_, err = db.Exec(statements)
	l.w.check(err)
}

// lies are what a [front] changes.
type lies struct {
	profile, fingerprint             string
	noOffer, noAuthKey, noStatements bool
}

// A front is a proxy at the server's public URL, which makes the real server say and hear other things.
type front struct {
	mu     sync.Mutex
	lies   lies
	server string // host and port
}

func (f *front) start(w *world) {
	f.server = testkit.FreeAddress(w.T)
	proxy := httptest.NewServer(f)
	w.T.Cleanup(proxy.Close)
	options := &part[theServer](w).options
	options.Set("server.listen", f.server)
	options.Set("server.public_url", strings.Replace(proxy.URL, "127.0.0.1", "localhost", 1)) // passkeys need a name
}

func (f *front) tell(l lies) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lies = l
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	l := f.lies
	f.mu.Unlock()
	switch opening := strings.HasSuffix(r.URL.Path, "/terminal/sessions"); {
	case r.Method != http.MethodPost:
	case l.noStatements && strings.HasSuffix(r.URL.Path, api.LockPath):
		w.WriteHeader(http.StatusInternalServerError)
		return
	case opening && l.noOffer:
		r.Header.Del(protocol.ExtensionsHeader)
	case opening && l.profile != "":
		r.Body, r.ContentLength = rewrite(r.Body, `"profile":"\w+"`, `"profile":"`+l.profile+`"`)
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: f.server})
	proxy.ModifyResponse = func(answer *http.Response) error {
		if l.fingerprint == "" || answer.Header.Get("Content-Type") != "application/json" {
			return nil
		}
		if l.noAuthKey {
			answer.Body, _ = rewrite(answer.Body, `,"auth_public_key":"[^"]+"`, "")
		}
		answer.Body, answer.ContentLength = rewrite(answer.Body, `"key_fingerprint":"[^"]+"`, `"key_fingerprint":"`+l.fingerprint+`"`)
		answer.Header.Set("Content-Length", strconv.FormatInt(answer.ContentLength, 10))
		return nil
	}
	proxy.ServeHTTP(w, r)
}

func rewrite(body io.ReadCloser, pattern, replacement string) (io.ReadCloser, int64) {
	defer body.Close()
	text, _ := io.ReadAll(body) // its reader refuses a body that is cut short
	text = regexp.MustCompile(pattern).ReplaceAll(text, []byte(replacement))
	return io.NopCloser(bytes.NewReader(text)), int64(len(text))
}
