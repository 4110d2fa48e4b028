package main

import (
	"github.com/spf13/cobra"

	"bothy.example/terminal/conformance/internal/devicecases"
)

func newDeviceCommand() *cobra.Command {
	o := &options{role: "device", live: devicecases.All}
	cmd := o.addTo(&cobra.Command{
		Use:   "device [flags] [-- COMMAND...]",
		Short: "Test a device, by playing server and host against its adapter",
		Long: `Test a device, by playing server and host against its adapter.

COMMAND starts an adapter that speaks on standard input and output. With --listen,
--serve or --proxy the adapter dials a WebSocket instead. COMMAND is then optional,
and {url} and {origin} in it stand for that WebSocket and for the runner's origin.

` + exitCodes,
		Example: `  bothy-conformance device -- dart run bin/adapter.dart
  bothy-conformance device --run '^vector/prologue' -- node adapter.js
  bothy-conformance device --listen
  bothy-conformance device --proxy http://localhost:5173 --html report.html
  bothy-conformance device --serve dist -- chromium --headless --remote-debugging-port=0 '{origin}/'`,
	}, 1)
	flags := cmd.Flags()
	flags.BoolVar(&o.listen.on, "listen", false, "wait for an adapter to dial a WebSocket, and print its URL")
	flags.StringVar(&o.listen.address, "address", "", "listen on this `host:port` (default "+defaultAddress+", or any free port with a COMMAND)")
	flags.StringVar(&o.listen.serve, "serve", "", "listen, and serve this `folder` on the same origin")
	flags.StringVar(&o.listen.proxy, "proxy", "", "listen, and proxy the development server at this `URL` on the same origin")
	return cmd
}
