package httpx

import (
	"container/list"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
)

// A Lobby bounds the connections that strangers can hold open. When it is full,
// the address that has most loses its oldest, so a flood pushes out only itself.
type Lobby struct {
	size int

	mu        sync.Mutex
	byAddress map[any]*list.List // of *guest, oldest first; never empty
	count     int
	entered   uint64
}

type guest struct {
	address any
	number  uint64
	drop    func()
	place   *list.Element // nil once it has left
}

// NewLobby returns a lobby with room for size connections.
func NewLobby(size int) *Lobby { return &Lobby{size: size, byAddress: map[any]*list.List{}} }

// Enter counts a connection until leave is called, or drop to make room.
func (l *Lobby) Enter(from netip.Addr, drop func()) (leave func()) {
	g := &guest{address: subscriber(from), drop: drop}
	if out := l.add(g); out != nil {
		out.drop()
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.remove(g)
	}
}

// add returns the guest who has to go, if any.
func (l *Lobby) add(g *guest) (out *guest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byAddress[g.address] == nil {
		l.byAddress[g.address] = list.New()
	}
	l.entered++
	g.number, g.place = l.entered, l.byAddress[g.address].PushBack(g)
	if l.count++; l.count <= l.size {
		return nil
	}
	most := 0
	for _, guests := range l.byAddress {
		if oldest := guests.Front().Value.(*guest); guests.Len() > most || guests.Len() == most && oldest.number < out.number {
			most, out = guests.Len(), oldest
		}
	}
	l.remove(out)
	return out
}

func (l *Lobby) remove(g *guest) {
	if g.place == nil {
		return
	}
	guests := l.byAddress[g.address]
	if guests.Remove(g.place); guests.Len() == 0 {
		delete(l.byAddress, g.address)
	}
	g.place = nil
	l.count--
}

// ConnState returns the hook that keeps an HTTP server's connections in l, each
// as old as its latest request. Those of a proxy are everyone's, and it bounds them itself.
// Idle ones count as one address, or a crowd's would push out the requests of whoever has two.
func (l *Lobby) ConnState(proxies []netip.Prefix) func(net.Conn, http.ConnState) {
	var leaves sync.Map // net.Conn -> func()
	return func(conn net.Conn, state http.ConnState) {
		if leave, ok := leaves.LoadAndDelete(conn); ok {
			leave.(func())()
		}
		from := parseAddr(conn.RemoteAddr().String())
		if state == http.StateHijacked || state == http.StateClosed || slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(from) }) {
			return
		}
		if state == http.StateIdle {
			from = netip.Addr{}
		}
		leaves.Store(conn, l.Enter(from, func() { go conn.Close() })) // TLS may wait to say goodbye
	}
}
