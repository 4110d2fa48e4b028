package soak

import (
	"bufio"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// The kinds of connection that a switchboard tells apart.
const (
	controlLine = "control"
	dataLine    = "data"
	streamLine  = "stream"
	apiLine     = "API"
	steadyLine  = "steady" // no fault is aimed at it
)

// A switchboard is the proxy before two nodes. It can cut or stall the connections of a kind.
type switchboard struct {
	nodes [2]string

	mu    sync.Mutex
	lines map[*line]string // to its kind
}

type line struct {
	near, far net.Conn
	stalled   sync.RWMutex
}

func (l *line) cut() {
	l.near.Close()
	l.far.Close()
}

// listen serves an address. With steady, control connections go to the first node, and are left alone.
func (s *switchboard) listen(t testing.TB, address string, steady bool) {
	listener, err := net.Listen("tcp", address)
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.connect(conn, steady)
		}
	}()
}

var sessionPath = regexp.MustCompile(`/(hosts|terminal)/sessions/([^/]+)/stream`)

func route(requestLine string, steady bool) (kind string, node uint32) {
	switch m := sessionPath.FindStringSubmatch(requestLine); {
	case m != nil:
		return map[string]string{"hosts": dataLine, "terminal": streamLine}[m[1]], crc32.ChecksumIEEE([]byte(m[2])) % 2
	case !strings.Contains(requestLine, "/hosts/connect"):
		return apiLine, rand.Uint32N(2)
	case steady:
		return steadyLine, 0
	}
	return controlLine, rand.Uint32N(2)
}

func (s *switchboard) connect(near net.Conn, steady bool) {
	defer near.Close()
	request := bufio.NewReader(near)
	first, err := request.ReadString('\n')
	if err != nil {
		return
	}
	kind, node := route(first, steady)
	far, err := net.Dial("tcp", s.nodes[node])
	if err != nil {
		return
	}
	l := &line{near: near, far: far}
	defer l.cut()
	s.mu.Lock()
	s.lines[l] = kind
	s.mu.Unlock()
	go func() {
		_, _ = io.Copy(far, gated{io.MultiReader(strings.NewReader(first), request), l})
		_ = far.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(near, gated{far, l})
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.lines, l)
}

// gated holds back what it has read, and the end too, while its line is stalled.
type gated struct {
	io.Reader
	*line
}

func (g gated) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	g.stalled.RLock()
	defer g.stalled.RUnlock()
	return n, err
}

func (s *switchboard) find(kind string) (found []*line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for l, k := range s.lines {
		if k == kind {
			found = append(found, l)
		}
	}
	return found
}

func (s *switchboard) cut(kind string) {
	for _, l := range s.find(kind) {
		l.cut()
	}
}

// stall stops the lines of a kind until end, which cuts them first if they are lost.
func (s *switchboard) stall(kind string) (end func(lost bool)) {
	lines := s.find(kind)
	for _, l := range lines {
		l.stalled.Lock()
	}
	return func(lost bool) {
		for _, l := range lines {
			if lost {
				l.cut()
			}
			l.stalled.Unlock()
		}
	}
}
