//go:build unix

// Command withpostgres runs a command, such as go test, whose tests all share one PostgreSQL cluster.
package main

import (
	"log"
	"os"
	"os/exec"

	"bothy.example/terminal/internal/testkit"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: withpostgres COMMAND...")
	}
	if err := testkit.SharePostgres(); err != nil {
		log.Fatal("starting PostgreSQL: ", err)
	}
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		log.Fatalf("%s: %v", os.Args[1], err)
	}
}
