package soak

import (
	"hash/crc32"
	"math/rand/v2"
	"regexp"
	"strings"

	"bothy.example/terminal/internal/testkit"
)

// The kinds of connection that a switchboard tells apart.
const (
	controlLine = "control"
	dataLine    = "data"
	streamLine  = "stream"
	apiLine     = "API"
	steadyLine  = "steady" // no fault is aimed at it
)

var sessionPath = regexp.MustCompile(`/(hosts|terminal)/sessions/([^/]+)/stream`)

// switchboard routes to two nodes. With steady, control connections go to the first, and are left alone.
func switchboard(nodes [2]string, steady bool) testkit.Router {
	return func(requestLine func() string) testkit.Route {
		switch m := sessionPath.FindStringSubmatch(requestLine()); {
		case m != nil:
			return testkit.Route{Kind: map[string]string{"hosts": dataLine, "terminal": streamLine}[m[1]], To: nodes[crc32.ChecksumIEEE([]byte(m[2]))%2]}
		case !strings.Contains(requestLine(), "/hosts/connect"):
			return testkit.Route{Kind: apiLine, To: nodes[rand.N(2)]}
		case steady:
			return testkit.Route{Kind: steadyLine, To: nodes[0]}
		}
		return testkit.Route{Kind: controlLine, To: nodes[rand.N(2)]}
	}
}
