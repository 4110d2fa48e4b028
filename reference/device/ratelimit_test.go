package device_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

// limiting answers with 429 and each Retry-After in turn, and then with an empty page.
func limiting(requests *atomic.Int32, retryAfter ...string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if n := int(requests.Add(1)); n <= len(retryAfter) {
			w.Header().Set("Retry-After", retryAfter[n-1])
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		reply(w, http.StatusOK, api.Page[int]{})
	}))
}

// DEV-4
func TestAListWaitsOutARateLimitWithinABound(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		retryAfter []string
		requests   int32
		reaction   device.Reaction
	}{
		"a second":             {[]string{"1"}, 2, ""},
		"no time is given":     {[]string{""}, 2, ""},
		"an hour":              {[]string{"3600"}, 1, device.Wait},
		"a date far ahead":     {[]string{time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}, 1, device.Wait},
		"over a minute in all": {[]string{"1", "60"}, 2, device.Wait},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			var reaction device.Reaction
			_, err := clientOf(t, limiting(&requests, c.retryAfter...)).Hosts(t.Context())
			if err != nil {
				reaction, _ = device.React(err)
			}
			if reaction != c.reaction || requests.Load() != c.requests {
				t.Errorf("got %v after %d requests", err, requests.Load())
			}
		})
	}
}

// DEV-4
func TestOtherRequestsWaitOnlyIfThatIsWanted(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server, change := limiting(&requests, "1", "1", "30"), device.Request{Method: http.MethodPost, Path: "/groups"}
	if err := clientOf(t, server).Do(t.Context(), change, nil); err == nil {
		t.Fatal("the request was repeated")
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var waits []time.Duration
	_, key, _ := ed25519.GenerateKey(nil)
	c, err := device.New(device.Config{Server: server.URL, Key: key, Tokens: api.Tokens{AccessToken: "a"}, OnRateLimit: func(wait time.Duration) {
		if waits = append(waits, wait); len(waits) == 2 {
			cancel()
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Do(ctx, change, nil); !errors.Is(err, context.Canceled) || !slices.Equal(waits, []time.Duration{time.Second, 30 * time.Second}) {
		t.Errorf("got %v after the waits %v", err, waits)
	}
}
