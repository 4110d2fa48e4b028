// Command bothy opens terminals on hosts, and lets owners run an instance.
package main

import (
	"os"

	"bothy.example/terminal/reference/internal/cli"
)

func main() { os.Exit(cli.Main()) }
