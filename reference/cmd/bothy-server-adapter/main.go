// Command bothy-server-adapter connects the reference server to bothy-conformance, by the
// protocol in conformance/SERVER.md. It runs the server's own command, and is for tests only.
//
//	bothy-conformance server -- bothy-server-adapter bin/bothy-server
//	bothy-conformance server -- bothy-server-adapter -postgres postgres:///postgres bin/bothy-server
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"bothy.example/terminal/internal/version"
	"bothy.example/terminal/reference/protocol"
)

type object = map[string]any

// A request has the members of every op.
type request struct {
	ID int64  `json:"id"`
	Op string `json:"op"`

	Settings map[string]int64 `json:"settings"`
	Kill     bool             `json:"kill"`

	UserID   protocol.ID `json:"user_id"`
	DeviceID protocol.ID `json:"device_id"`
	GroupID  protocol.ID `json:"group_id"`
	HostID   protocol.ID `json:"host_id"`
	Owner    bool        `json:"owner"`
	Member   bool        `json:"member"`
	Kind     string      `json:"kind"`

	DPoPJWK   privateJWK `json:"dpop_jwk"`
	StepUpJWK privateJWK `json:"step_up_jwk"`
}

// An op handles one request. A nil result is an empty one.
type op func(request) (object, error)

func main() {
	postgres := flag.String("postgres", "", "run two nodes on a new database, which is made through this `URL`; without it, one on SQLite")
	secure := flag.Bool("tls", false, "serve https, with a self-signed certificate")
	flag.Parse()
	if err := run(*postgres, *secure, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bothy-server-adapter:", err)
		os.Exit(1)
	}
}

func run(postgres string, secure bool, args []string) error {
	if len(args) != 1 {
		return errors.New("name the file of bothy-server")
	}
	// The runner closes standard input first, so a signal would only cut the tidying short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGPIPE)
	i, err := newInstance(args[0], postgres, secure)
	if err != nil {
		return err
	}
	features := []string{"console", "timers"}
	if postgres != "" {
		features = append(features, "nodes", "outage")
	}
	ops := (&people{instance: i}).ops()
	ops["start"], ops["stop"], ops["rotate_keys"] = i.start, i.stop, i.rotateKeys
	ops["cut_database"], ops["restore_database"] = i.cutDatabase, i.restoreDatabase
	ops["hello"] = func(request) (object, error) {
		return object{"version": 1, "role": "server", "name": "Go reference " + version.Version + " on " + i.databaseKind(),
			"extensions": "resume,terminal,screen,exec,exec-pty,ended-ack,limits,lock", "features": features}, nil
	}
	return errors.Join(serve(ops), i.remove())
}

func serve(ops map[string]op) error {
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var r request
		if err := requests.Decode(&r); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if err := replies.Encode(answer(ops[r.Op], r)); err != nil {
			return err
		}
	}
}

func answer(handle op, r request) object {
	if handle == nil {
		return object{"id": r.ID, "unsupported": true}
	}
	switch result, err := handle(r); {
	case err != nil:
		return object{"id": r.ID, "error": err.Error()}
	case result == nil:
		return object{"id": r.ID, "result": object{}}
	default:
		return object{"id": r.ID, "result": result}
	}
}
