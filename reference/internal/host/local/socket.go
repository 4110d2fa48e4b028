package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/protocol"
)

const (
	socketName = "control.sock"
	maxAnswer  = 16 << 20
	timeout    = 5 * time.Second
)

// The failures that a command should tell apart.
var (
	ErrNotRunning = errors.New("the host service is not running")
	ErrOlder      = errors.New("the host service is of an older release; restart it")
	ErrNoRequest  = errors.New("no request for that session is waiting")
)

// address goes through the open folder, as a socket's path has room for only 107 bytes.
func address(dir *os.File) *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketName)}
}

// Serve answers on the socket in stateDir, which the caller has locked, until
// stop is called.
func Serve(stateDir string, desk *Desk, service Service) (stop func(), err error) {
	dir, err := os.Open(stateDir)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(address(dir).Name) // left by a kill
	listener, err := net.ListenUnix("unix", address(dir))
	if err != nil {
		dir.Close()
		return nil, fmt.Errorf("making %s in %s: %w", socketName, stateDir, err)
	}
	_ = os.Chmod(address(dir).Name, 0o600) // the peer check is what counts
	server := &http.Server{Handler: routes(desk, service), ReadHeaderTimeout: timeout, IdleTimeout: timeout}
	go func() { _ = server.Serve(operatorsOnly{listener}) }()
	return func() {
		// A doctor whose findings stop the service still gets them.
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		_ = server.Shutdown(ctx)
		server.Close()
		listener.Close()
		dir.Close()
	}, nil
}

func routes(desk *Desk, service Service) http.Handler {
	mux := http.NewServeMux()
	service.route(mux)
	mux.HandleFunc("GET /requests", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(desk.pending()) })
	for verb, allow := range map[string]bool{"allow": true, "deny": false} {
		mux.HandleFunc("POST /requests/{id}/"+verb, func(w http.ResponseWriter, r *http.Request) {
			if id, err := protocol.ParseID(r.PathValue("id")); err != nil || !desk.answer(id, allow) {
				w.WriteHeader(http.StatusGone)
			}
		})
	}
	return mux
}

// operatorsOnly admits root and the service's own user, whatever the folder's mode has become.
type operatorsOnly struct{ *net.UnixListener }

func (l operatorsOnly) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if uid, err := wire.PeerUID(conn); err == nil && (uid == 0 || uid == os.Getuid()) {
			return conn, nil
		}
		conn.Close()
	}
}

// Doctor returns the Local of the running service's verdict: after a new full run, or as it stands.
func Doctor(ctx context.Context, stateDir string, full bool) ([]byte, error) {
	if full {
		return call(ctx, stateDir, http.MethodPost, "/doctor")
	}
	return call(ctx, stateDir, http.MethodGet, "/doctor")
}

// Pending returns the requests that wait for an answer, oldest first.
func Pending(ctx context.Context, stateDir string) (requests []Request, err error) {
	body, err := call(ctx, stateDir, http.MethodGet, "/requests")
	if err == nil {
		err = json.Unmarshal(body, &requests)
	}
	return requests, err
}

// Answer allows or denies a session's request.
func Answer(ctx context.Context, stateDir string, session protocol.ID, allow bool) error {
	_, err := call(ctx, stateDir, http.MethodPost, "/requests/"+session.String()+map[bool]string{true: "/allow", false: "/deny"}[allow])
	return err
}

func call(ctx context.Context, stateDir, method, path string) ([]byte, error) {
	conn, err := dial(stateDir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, ErrNotRunning
	} else if err != nil {
		return nil, fmt.Errorf("reaching the host service in %s: %w", stateDir, err)
	}
	defer conn.Close()
	request, err := http.NewRequestWithContext(ctx, method, "http://bothy-host"+path, nil)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("asking the host service: %w", err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	case http.StatusNotFound:
		return nil, ErrOlder
	case http.StatusGone:
		return nil, ErrNoRequest
	}
	return nil, fmt.Errorf("the host service answered with HTTP %d; restart it if it was upgraded", response.StatusCode)
}

func dial(stateDir string) (net.Conn, error) {
	dir, err := os.Open(stateDir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return net.Dial("unix", address(dir).Name)
}
