package server

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"

	"bothy.example/terminal/internal/direct"
	"bothy.example/terminal/internal/tcpqueue"
)

// listen returns l and the other listeners that the configuration asks for, each with its server.
// The caller closes them, after an error too.
func (s *Server) listen(l net.Listener) (map[net.Listener]*http.Server, error) {
	public := s.httpServer(s.handler())
	servers := map[net.Listener]*http.Server{}
	if other, err := otherLoopback(s.cfg.Origin(), l.Addr().String()); err != nil {
		return servers, fmt.Errorf("server.public_url names localhost, so the server needs both its addresses: %w", err)
	} else if other != nil {
		tcpqueue.Prepare(other)
		servers[other] = public
	}
	tcpqueue.Prepare(l)
	l = direct.Listener{Listener: l}
	if s.cfg.Server.TLSCertFile != "" {
		cert, err := loadCertificate(s.cfg.Server, s.log, s.metrics)
		if err != nil {
			return servers, err
		}
		l = tls.NewListener(l, &tls.Config{GetCertificate: cert.get, MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}})
	}
	servers[l] = public
	if s.cfg.Server.MetricsListen != "" {
		metrics, err := net.Listen("tcp", s.cfg.Server.MetricsListen)
		if err != nil {
			return servers, fmt.Errorf("server.metrics_listen: %w", err)
		}
		servers[metrics] = s.httpServer(s.metricsHandler())
	}
	return servers, nil
}

// otherLoopback listens on the second address of http://localhost, if held is the first.
// Clients try both, so another user who listened there would get their codes and cookies.
func otherLoopback(origin, held string) (net.Listener, error) {
	host, port, _ := net.SplitHostPort(held)
	other := map[string]string{"127.0.0.1": "::1", "::1": "127.0.0.1"}[host]
	if other == "" || origin != strings.TrimSuffix("http://localhost:"+port, ":80") {
		return nil, nil
	}
	probe, err := net.Listen("tcp", net.JoinHostPort(other, "0"))
	if err != nil {
		return nil, nil // without IPv6 nobody can listen there
	}
	defer probe.Close()
	return net.Listen("tcp", net.JoinHostPort(other, port))
}
