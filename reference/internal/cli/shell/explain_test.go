package shell_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/shell"
)

func TestAFailureOfTheNetworkNamesItsCause(t *testing.T) {
	private, plain := httptest.NewTLSServer(http.NotFoundHandler()), httptest.NewServer(http.NotFoundHandler())
	defer private.Close()
	defer plain.Close()
	get := func(url string) error {
		response, err := http.Get(url + "/api/v1/me")
		if err == nil {
			response.Body.Close()
			t.Fatalf("%s answered", url)
		}
		return err
	}
	for want, err := range map[string]error{
		"--ca-file":                   get(private.URL),
		"cannot be reached":           get(strings.Replace(plain.URL, "http", "https", 1)),
		"the proxy refused":           &device.CutOff{Code: device.CloseLost, Cause: errors.New("the proxy refused")},
		"does not speak this version": &device.CutOff{Code: 4002, Cause: errors.New("the server does not speak this version")},
	} {
		if got := shell.Explain(err); !strings.Contains(got, want) || strings.Contains(got, "/api/v1") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
