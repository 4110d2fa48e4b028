//go:build linux

package device_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"log"
	"os"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A device enrols with an invitation, opens a terminal and reads it to the end.
func Example() {
	ctx := context.Background()
	instance := must(demo.Start(ctx, demo.Options{Command: []string{"sh", "-c", "printf hello; exit 7"}}))
	defer instance.Close()
	server, invitation := instance.Client.Server(), must(instance.Server.InviteOwner(ctx, "demo", false)).Code

	_, dpopKey, _ := ed25519.GenerateKey(nil)
	_, stepUpKey, _ := ed25519.GenerateKey(nil)
	client := must(device.New(device.Config{Server: server, Key: dpopKey, StepUp: device.KeyStepUp(stepUpKey)}))
	defer client.Close()
	stepUpJWK := must(protocol.NewJWK(stepUpKey.Public()))
	if err := client.Enrol(ctx, api.EnrolRequest{Code: invitation, DeviceName: "example", StepUpJWK: &stepUpJWK}); err != nil {
		log.Fatal(err)
	}

	hosts := must(client.Hosts(ctx))
	terminal := must(client.Open(ctx, hosts[0].ID, device.Options{Profile: "shell", Cols: 80, Rows: 24}))
	defer terminal.Detach()
	must(io.Copy(os.Stdout, terminal))
	code, _ := terminal.ExitCode()
	fmt.Println(", exit code", code)
	// Output: hello, exit code 7
}

// A terminal attaches again by itself. Its caller only says what becomes of input that is held.
func ExampleTerminal() {
	ctx := context.Background()
	instance := must(demo.Start(ctx, demo.Options{Command: []string{"sh", "-c", `read name; printf "hello, $name"; exit 7`}}))
	defer instance.Close()
	client := instance.Client

	terminal := must(client.OpenTerminal(ctx, must(client.Hosts(ctx))[0].ID, device.TerminalOptions{
		Options:     device.Options{Profile: "shell", Cols: 80, Rows: 24},
		Environment: os.Environ(),
		OnStatus: func(t *device.Terminal, s device.Status) {
			if s.Hold != device.NoHold { // an app asks the person here, and may call t.Release
				log.Printf("dropping %d bytes of input: %s", s.Waiting, s.Hold)
				t.Discard()
			}
		},
	}))
	defer terminal.Detach()
	must(io.WriteString(terminal, "world\r"))
	output := must(io.ReadAll(terminal))
	code, _ := terminal.ExitCode()
	fmt.Printf("%q, exit code %d\n", output, code)
	// Output: "world\r\nhello, world", exit code 7
}
