package httpx

import (
	"bufio"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
)

// API-6: this server has no read timeout, so a refusal that waited for the rest would never come.
func TestALongBodyIsRefusedWithoutWaitingForItsEnd(t *testing.T) {
	rt := NewRouter(slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	rt.Handle("POST /a", func(_ http.ResponseWriter, r *http.Request) error { return Decode(r, &struct{}{}) })
	server := httptest.NewServer(rt)
	defer server.Close()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	testkit.Check(t, err)
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(testkit.Patience))
	fmt.Fprintf(conn, "POST /api/v1/a HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s",
		1<<30, strings.Repeat(" ", protocol.MaxJSON+1))
	if response, err := http.ReadResponse(bufio.NewReader(conn), nil); err != nil || response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Fatalf("got %v, %v", response, err)
	}
}

func TestARepeatedHeaderCountsEachTime(t *testing.T) {
	for fields, want := range map[int]int{maxFields: http.StatusNotFound, maxFields + 1: http.StatusRequestHeaderFieldsTooLarge} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "https://localhost/", nil)
		r.Header["A"] = make([]string, fields)
		if Edge(nil, http.NotFoundHandler()).ServeHTTP(w, r); w.Code != want {
			t.Errorf("%d fields: %d, want %d", fields, w.Code, want)
		}
	}
}
