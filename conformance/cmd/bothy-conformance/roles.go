package main

import (
	"os"

	"github.com/spf13/cobra"

	"bothy.example/terminal/conformance/internal/devicecases"
	"bothy.example/terminal/conformance/internal/hostcases"
	"bothy.example/terminal/conformance/internal/servercases"
	"bothy.example/terminal/conformance/internal/suite"
)

var liveCases = map[string]func() ([]suite.Case, error){
	"device": func() ([]suite.Case, error) { return devicecases.All(), nil },
	"host":   hostcases.All,
	"server": func() ([]suite.Case, error) { return servercases.All(), nil },
}

func newDeviceCommand() *cobra.Command {
	o := &options{role: "device", live: liveCases["device"]}
	cmd := o.addTo(&cobra.Command{
		Use:   "device [flags] [-- COMMAND...]",
		Short: "Test a device, by playing server and host against its adapter",
		Long: `Test a device, by playing server and host against its adapter.

COMMAND starts an adapter that speaks on standard input and output. With --listen,
--serve or --proxy the adapter dials a WebSocket instead. COMMAND is then optional,
and {url} and {origin} in it stand for that WebSocket and for the runner's origin.

` + exitCodes,
		Example: `  bothy-conformance device -- dart bin/adapter.dart
  bothy-conformance device --run '^vector/prologue' -- node adapter.js
  bothy-conformance device --listen
  bothy-conformance device --address 192.168.1.20:7357 --tls .cache/ca
  bothy-conformance device --proxy http://localhost:5173 --html report.html
  bothy-conformance device --serve dist -- chromium --headless --remote-debugging-port=0 '{origin}/'`,
	}, 1)
	flags := cmd.Flags()
	flags.BoolVar(&o.listen.on, "listen", false, "wait for an adapter to dial a WebSocket, and print its URL")
	flags.BoolVar(&o.listen.timers, "timers", false, "give an adapter that dials the cases that wait for its time-outs, which takes minutes")
	flags.StringVar(&o.listen.address, "address", "", "listen on this `host:port` (default "+defaultAddress+", or any free port with a COMMAND)")
	flags.StringVar(&o.listen.tls, "tls", "", "listen with https, under an authority that is kept in this `folder`")
	flags.StringVar(&o.listen.serve, "serve", "", "listen, and serve this `folder` on the same origin")
	flags.StringVar(&o.listen.proxy, "proxy", "", "listen, and proxy the development server at this `URL` on the same origin")
	return cmd
}

func newHostCommand() *cobra.Command {
	o := &options{role: "host", live: liveCases["host"]}
	return o.addTo(&cobra.Command{
		Use:   "host [flags] -- COMMAND...",
		Short: "Test a host, by playing server and device against its adapter",
		Long: `Test a host, by playing server and device against its adapter.

COMMAND starts an adapter that speaks on standard input and output. It runs the
host as the invoking user, on this machine.

` + exitCodes,
		Example: `  bothy-conformance host -- ./my-host-adapter
  bothy-conformance host --run ADM-4 -v -- ./my-host-adapter`,
		PreRunE: func(*cobra.Command, []string) error { return os.Setenv(hostcases.Unlisted, "1") },
	}, 4)
}

func newServerCommand() *cobra.Command {
	o := &options{role: "server", live: liveCases["server"]}
	return o.addTo(&cobra.Command{
		Use:   "server [flags] -- COMMAND...",
		Short: "Test a server, by playing hosts and devices against its URL",
		Long: `Test a server, by playing hosts and devices against its URL.

COMMAND starts an adapter that speaks on standard input and output. It starts the
server, and makes the people and logins that the cases need. conformance/SERVER.md
says how. The cases add hosts and people, so never give it a server that is in use.

` + exitCodes,
		Example: `  bothy-conformance server -- ./my-server-adapter
  bothy-conformance server --run AUZ-16 -v -- ./my-server-adapter`,
	}, 1)
}

func newProgramCommand() *cobra.Command {
	return &cobra.Command{
		Use:    hostcases.ProgramCommand + " ADDRESS PROFILE",
		Short:  "What a host under test runs in its PTYs",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE:   func(_ *cobra.Command, args []string) error { return hostcases.Program(args[0], args[1]) },
	}
}
