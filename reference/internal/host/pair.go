package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"

	"bothy.example/terminal/internal/version"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// PairOptions describe a pairing.
type PairOptions struct {
	Config    config.Config
	ServerURL string
	Code      string        // as pasted
	Dial      link.DialFunc // may be nil
}

// Pair makes new keys, redeems the code, and returns the fingerprint that it
// has computed itself (LIF-4). If it fails, the host keeps the keys that it had.
func Pair(ctx context.Context, o PairOptions) (fingerprint string, err error) {
	code := protocol.TrimCode(o.Code)
	if err := protocol.PairingCode.Check(code); err != nil {
		return "", err
	}
	network, err := link.NewNetwork(o.ServerURL, o.Config.CAFile, o.Dial)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(o.Config.StateDir, 0o700); err != nil {
		return "", err
	}
	dir, err := state.Open(o.Config.StateDir)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	identity := state.Identity{ServerURL: network.Server.String(), NoiseSeed: protocol.Random32(), AuthSeed: protocol.Random32()}
	err = dir.Pair(func() (state.Identity, error) {
		paired, err := redeem(ctx, network, pairRequest(o.Config, code, identity))
		if err == nil && paired.KeyFingerprint != identity.Fingerprint() {
			err = errors.New("the server holds other keys than this host sent; do not confirm this pairing")
		}
		identity.HostID, identity.InstanceID = paired.HostID, paired.InstanceID
		return identity, err
	})
	if err != nil {
		return "", fmt.Errorf("pairing: %w", err)
	}
	return identity.Fingerprint(), nil
}

// pairRequest offers what is configured. The first report corrects it by the checks.
func pairRequest(c config.Config, code string, identity state.Identity) api.PairRequest {
	var configured machine.Verdict
	for _, p := range c.Profiles {
		if p.Kind != protocol.KindClaude { // offered only once an LLM login is declared
			configured.Profiles = append(configured.Profiles, p)
		}
	}
	for _, name := range c.SessionUsers {
		configured.SessionUsers = append(configured.SessionUsers, machine.SessionUser{Name: name, Workdirs: c.ClaudeWorkdirs[name]})
	}
	offer := configured.Report()
	return api.PairRequest{
		PairingCode: code, NoisePublicKey: identity.NoiseKey().Public(), AuthPublicJWK: protocol.Ed25519JWK(identity.AuthPublic()),
		Platform: strings.Replace(runtime.GOOS, "darwin", "macos", 1), HostVersion: version.Version, OSVersion: osVersion(),
		Profiles: offer.Profiles, SessionUsers: offer.SessionUsers,
	}
}

func redeem(ctx context.Context, network *link.Network, pair api.PairRequest) (paired api.Paired, err error) {
	body, err := protocol.EncodeJSON(pair)
	if err != nil {
		return paired, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, network.Server.JoinPath(api.Prefix, "hosts/pair").String(), bytes.NewReader(body))
	if err != nil {
		return paired, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := network.HTTP().Do(request)
	if err != nil {
		return paired, link.Explain(err)
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, protocol.MaxJSON+1)); err != nil {
		return paired, err
	}
	var problem api.Problem
	switch {
	case response.StatusCode == http.StatusCreated && protocol.DecodeOpenJSON(body, &paired) == nil:
		return paired, nil
	case protocol.DecodeOpenJSON(body, &problem) != nil:
		return paired, fmt.Errorf("%s answered with HTTP %d, and not as a Bothy server would; check the URL", request.URL, response.StatusCode)
	case response.StatusCode == http.StatusUnauthorized:
		return paired, errors.New("the server does not accept the code: it is used, expired, or from another server; ask an owner for a new one")
	}
	return paired, fmt.Errorf("the server refused: %q", problem.Error())
}

var osVersion = sync.OnceValue(func() string {
	release, _ := os.ReadFile("/etc/os-release")
	for line := range strings.Lines(string(release)) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "PRETTY_NAME="); ok {
			return strings.ToValidUTF8(strings.Trim(name[:min(len(name), message.MaxLabel)], `"'`), "")
		}
	}
	return ""
})
