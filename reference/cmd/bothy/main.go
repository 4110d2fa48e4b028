// Command bothy opens terminals on hosts, and lets owners run an instance.
package main

import (
	"os"

	"bothy.example/terminal/reference/internal/cli"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
)

func main() {
	ptyhelper.ReapIfAsked() // for the demo's host
	os.Exit(cli.Main())
}
