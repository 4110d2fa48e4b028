package server_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/testkit/browser"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/keys"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

var update = flag.Bool("update", false, "write the fixture of the present database format")

func backup(t *testing.T, cfg config.Config) []byte {
	var b bytes.Buffer
	OK(t, server.Backup(t.Context(), cfg, Log(t), &b))
	return b.Bytes()
}

func unzip(b []byte) string {
	return string(must.Get(io.ReadAll(must.Get(gzip.NewReader(bytes.NewReader(b))))))
}

func zip(text string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must.Get(io.WriteString(w, text))
	w.Close()
	return b.Bytes()
}

func restore(t *testing.T, cfg config.Config, backup []byte) error {
	_, err := server.Restore(t.Context(), cfg, Log(t), bytes.NewReader(backup))
	return err
}

func copyFile(t *testing.T, to, from string) {
	OK(t, os.WriteFile(to, must.Get(os.ReadFile(from)), 0o600))
}

// A populace is an instance with something in every table.
type populace struct {
	ann     *Device
	browser *browser.Browser
	session protocol.ID
	secrets map[string]string
}

func populate(t *testing.T, s *Server) populace {
	ann := s.Owner(t, "ann")
	b, host := s.Browser(t, ann.Invite(ann.ID())), connectHost(t, s, ann).id
	group := Call[api.Group](ann, "POST /groups", api.GroupRequest{Name: "Zoë's \"team\""})
	OK(t, ann.Send("PUT /groups/"+group.ID.String()+"/members/"+ann.Person("bob").ID().String(), nil, nil))
	OK(t, ann.Send("POST /grants", api.GrantRequest{SubjectKind: "group", SubjectID: group.ID, TargetKind: "host", TargetID: host, Capabilities: []string{"terminal"}, Reason: "test"}, nil))
	OK(t, ann.Send("POST /approvals", api.StepUpApprovalRequest{Action: api.ActionManage}, nil))
	grant := open(t, ann, host)
	return populace{ann, b, grant.Session.ID, map[string]string{
		"invitation":    ann.Invite(ann.ID()),
		"api token":     Call[api.APIToken](ann, "POST /tokens", api.APITokenRequest{Kind: "app", Name: "chat"}).Token,
		"pairing code":  must.Get(ann.CreateHost(t.Context(), api.CreateHostRequest{Name: "new", Reason: "test"})).PairingCode,
		"refresh token": ann.Tokens().RefreshToken, "cookie": b.Client.Jar.Cookies(b.Server)[0].Value,
		"access token": ann.Tokens().AccessToken, "session token": grant.SessionToken,
	}}
}

// IDN-21: each kind of database restores into the other.
func TestBackupAndRestore(t *testing.T) {
	Each(t, func(t *testing.T, cfg config.Config) {
		s := Start(t, cfg)
		p := populate(t, s)
		lists := func(d *Device) (all []any) {
			for _, path := range []string{"/users", "/groups", "/grants"} {
				all = append(all, Call[any](d, "GET "+path, nil))
			}
			return all
		}
		before, oldKid, checkpoint, saved := lists(p.ann), s.Keys()[0].Kid, must.Get(s.Audit().Head(t.Context())), backup(t, s.Config)

		target := Config(t)
		if cfg.Database.URL == "" {
			target = PostgresConfig(t)
		}
		target.Server.PublicURL, target.Terminal.SweepInterval = s.URL, 50*time.Millisecond
		copyFile(t, target.SecretFile(), cfg.SecretFile())
		OK(t, restore(t, target, saved))
		s = s.Restart(t, target)

		Refused(t, p.ann.Send("GET /me", nil, nil), "session_revoked")
		Refused(t, p.browser.Do("GET", "/me", nil, nil), "session_revoked")
		Refused(t, s.NewDevice(t).Redeem(p.secrets["invitation"]), "unauthenticated code_unusable")
		Refused(t, Raw(t, "GET", s.URL+"/api/v1/me", "", "Authorization", "Bearer "+p.secrets["api token"]).Err, "unauthenticated")
		OK(t, p.browser.Login())
		ann := s.Owner(t, "ann")
		Equal(t, "people, groups and grants", lists(ann), before)
		for _, host := range Call[api.Page[api.Host]](ann, "GET /hosts", nil).Items {
			Equal(t, "being connected to a node of the backup", host.Connected, false)
		}
		Equal(t, "the keys", []any{len(s.Keys()), s.Keys()[0].Kid == oldKid}, []any{1, false})
		testkit.Eventually(t, "the session to end", func() bool { return must.Get(ann.Session(t.Context(), p.session)).State == api.SessionClosed })
		must.Get(s.Audit().Verify(t.Context(), checkpoint))
		Equal(t, "recorded restores", len(s.Audited(t, "backup.restore")), 1)
	})
}

func TestARestoreIsAllOrNothing(t *testing.T) {
	Each(t, func(t *testing.T, target config.Config) {
		source := Start(t, Config(t))
		source.Owner(t, "ann")
		saved := backup(t, source.Config)
		text, format := unzip(saved), fmt.Sprintf(`format":%d`, store.FormatVersion())
		refused := func(backup []byte, want string) {
			t.Helper()
			if err := restore(t, target, backup); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		refused(saved, "is missing")
		OK(t, keys.NewSecret().Save(target.SecretFile()))
		refused(saved, keys.ErrWrongSecret.Error())
		copyFile(t, target.SecretFile(), source.Config.SecretFile())
		refused([]byte(text), "not a backup")
		refused(saved[:len(saved)/2], "damaged")
		refused(saved[:len(saved)-1], "damaged")
		refused(zip(strings.Replace(text, format, `format":99`, 1)), "has format 99")
		refused(zip(strings.Replace(text, `"secret_check"`, `"x); DROP TABLE users; --"`, 1)), "damaged")

		// The first format had only the tables up to this one.
		older, _, _ := strings.Cut(strings.Replace(text, format, `format":1`, 1), `{"table":"nodes"`)
		OK(t, restore(t, target, zip(older)))
		refused(saved, "not empty")
		Equal(t, "owners", len(Start(t, target).Audited(t, "owner.invite")), 1)
	})
}

// IDN-20
func TestADumpIsNotEnough(t *testing.T) {
	t.Parallel()
	s := Start(t, Config(t))
	p := populate(t, s)
	dump, db := unzip(backup(t, s.Config)), s.DB(t)
	_, signer := must.Get(keys.Open(t.Context(), db, s.Config.SecretFile())).Signer()
	p.secrets["signing key"] = protocol.EncodeBase64(signer.Seed())
	p.secrets["master secret"] = string(must.Get(os.ReadFile(s.Config.SecretFile())))
	for name, secret := range p.secrets {
		if strings.Contains(dump, secret[len(secret)-40:len(secret)-10]) {
			t.Errorf("the dump holds the %s", name)
		}
	}
	if !strings.Contains(dump, p.session.String()) {
		t.Fatal("the dump is not of this instance")
	}

	// Whoever gets past the check with a secret of their own can open no key.
	thief := Config(t)
	thief.Server.PublicURL = s.URL
	secret := keys.NewSecret()
	OK(t, secret.Save(thief.SecretFile()))
	stolen := must.Get(store.Open(t.Context(), store.Options{File: thief.SQLiteFile()}))
	defer stolen.Close()
	OK(t, stolen.Write(t.Context(), func(tx *store.Tx) error {
		_, err := store.Restore(t.Context(), tx, bytes.NewReader(zip(dump)))
		return err
	}))
	must.Get(stolen.Exec(t.Context(), `UPDATE instance SET secret_check = $1`, secret.MAC("instance", p.browser.Me.InstanceID.String())))
	if _, err := server.New(t.Context(), thief, Log(t)); !errors.Is(err, keys.ErrWrongSecret) || !strings.Contains(err.Error(), "signing key") {
		t.Errorf("opening the copy gave %v", err)
	}
}

// Each released format keeps its folder in testdata. Make the next one with -update.
func TestFixturesOpen(t *testing.T) {
	t.Parallel()
	present := fmt.Sprintf("testdata/format-%d", store.FormatVersion())
	if *update {
		s := Start(t, Config(t))
		populate(t, s)
		OK(t, errors.Join(os.RemoveAll(present), os.MkdirAll(present, 0o755)))
		must.Get(s.DB(t).Exec(t.Context(), `VACUUM INTO '`+s.Config.SQLiteFile()+`.copy'`))
		OK(t, os.WriteFile(present+"/bothy.db.gz", zip(string(must.Get(os.ReadFile(s.Config.SQLiteFile()+".copy")))), 0o644))
		OK(t, os.WriteFile(present+"/backup.gz", backup(t, s.Config), 0o644))
		copyFile(t, present+"/master-secret", s.Config.SecretFile())
	}
	must.Get(os.Stat(present))
	for _, dir := range must.Get(filepath.Glob("testdata/format-*")) {
		file, restored := Config(t), PostgresConfig(t)
		copyFile(t, file.SecretFile(), dir+"/master-secret")
		copyFile(t, restored.SecretFile(), dir+"/master-secret")
		OK(t, os.WriteFile(file.SQLiteFile(), []byte(unzip(must.Get(os.ReadFile(dir+"/bothy.db.gz")))), 0o600))
		OK(t, restore(t, restored, must.Get(os.ReadFile(dir+"/backup.gz"))))
		for _, cfg := range []config.Config{file, restored} {
			s := Start(t, cfg)
			ann := s.Owner(t, "ann")
			for path, want := range map[string]int{"/users": 2, "/groups": 1, "/passkeys": 1, "/hosts": 2, "/grants": 1, "/terminal/sessions": 1} {
				Equal(t, dir+path, len(must.Get(device.List[any](t.Context(), ann.Client, path, nil))), want)
			}
			opened := Call[api.Page[api.AuditEntry]](ann, "GET /audit?names=true&results=true&action=terminal.open&result=allowed,failed", nil).Items
			Equal(t, dir+": the stored opening has a device and a result", len(opened) == 1 && opened[0].Names[opened[0].DeviceID] != "" && opened[0].Result != "", true)
			OK(t, ann.Send("POST /hosts", api.CreateHostRequest{Name: "another", Reason: "test"}, nil))
			must.Get(s.Audit().Verify(t.Context()))
		}
	}
}
