//go:build linux

package chromium_test

import (
	"net/http"
	"testing"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/reference/protocol/api"
)

// AUD-10
func TestTheAuditPageNamesADeletedGroup(t *testing.T) {
	f := start(t, instance.Options{})
	group := instance.Must[api.Group](f.server.Owner(), http.MethodPost, "/groups", api.GroupRequest{Name: "night shift"})
	f.Press("People")
	f.See(group.Name)
	f.Press("Delete")
	f.Press("Delete")
	f.See("There are no groups.")
	f.Press("Audit")
	f.See("group.delete", "for "+group.Name)
}
