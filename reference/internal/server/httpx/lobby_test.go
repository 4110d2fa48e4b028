package httpx

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
)

func TestAFullLobbyDropsTheOldestOfTheAddressWithMost(t *testing.T) {
	lobby := NewLobby(3)
	var dropped []string
	enter := func(name, address string) func() {
		return lobby.Enter(netip.MustParseAddr(address), func() { dropped = append(dropped, name) })
	}
	enter("alone", "192.0.2.1")
	leaveFirst := enter("flood 1", "2001:db8::1")
	enter("flood 2", "2001:db8::2")
	enter("flood 3", "2001:db8::3")
	leaveFirst() // it is out already, and makes no room
	leave := enter("second", "192.0.2.2")
	leave()
	enter("third", "192.0.2.3")
	enter("fourth", "192.0.2.4") // all have one now
	if want := []string{"flood 1", "flood 2", "alone"}; !slices.Equal(dropped, want) {
		t.Errorf("dropped %q, want %q", dropped, want)
	}
}

type connFrom struct {
	net.Conn
	address string
	closed  bool
}

func (c *connFrom) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(c.address), Port: 1} }
func (c *connFrom) Close() error         { c.closed = true; return nil }

func TestALobbySparesProxiesAndWebSockets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hook := NewLobby(1).ConnState([]netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")})
		proxy, socket, idle, latest := &connFrom{address: "10.0.0.1"}, &connFrom{address: "192.0.2.1"}, &connFrom{address: "192.0.2.1"}, &connFrom{address: "192.0.2.1"}
		hook(proxy, http.StateNew)
		hook(socket, http.StateNew)
		hook(socket, http.StateHijacked)
		hook(idle, http.StateNew)
		hook(idle, http.StateIdle)
		hook(latest, http.StateNew)
		synctest.Wait()
		if proxy.closed || socket.closed || !idle.closed || latest.closed {
			t.Errorf("closed: proxy %v, socket %v, idle %v, latest %v; want the idle one alone", proxy.closed, socket.closed, idle.closed, latest.closed)
		}
	})
}

func TestACrowdsIdleConnectionsGoBeforeARequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hook := NewLobby(4).ConnState(nil)
		crowd := []*connFrom{{address: "192.0.2.1"}, {address: "192.0.2.2"}, {address: "192.0.2.3"}}
		for _, c := range crowd {
			hook(c, http.StateIdle)
		}
		page, script := &connFrom{address: "192.0.2.9"}, &connFrom{address: "192.0.2.9"}
		hook(page, http.StateActive)
		hook(script, http.StateNew)
		synctest.Wait()
		if page.closed || script.closed || !crowd[0].closed {
			t.Errorf("closed: page %v, script %v, longest idle %v; want the last alone", page.closed, script.closed, crowd[0].closed)
		}
	})
}
