package cli

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/home"
	"bothy.example/terminal/reference/internal/cli/tty"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	passphraseTries = 3
	maxTextFile     = 1 << 20
)

// unlockAndStepUp asks for the passphrase every time: a key kept unlocked would show nobody's presence.
func (a *app) unlockAndStepUp(dir home.Dir, locked *home.LockedKey) device.StepUpFunc {
	return func(ctx context.Context, c *device.Client, need api.StepUpApprovalRequest) error {
		key, err := a.unlock(ctx, locked, "step-up key")
		if err != nil {
			return err
		}
		if need.Action == api.ActionOpen || need.Action == api.ActionAttach {
			dir.TakeTurn(ctx)
		}
		return c.StepUp(ctx, key)
	}
}

func (a *app) unlock(ctx context.Context, locked *home.LockedKey, what string) (ed25519.PrivateKey, error) {
	if a.passphraseFile == "" {
		defer a.terminal.Aside()()
	}
	for try := 1; ; try++ {
		passphrase, err := a.passphrase(ctx, "Passphrase of this device's "+what+": ")
		if err != nil {
			return nil, err
		}
		key, err := locked.Unlock(passphrase)
		if err == nil && a.typedPassphrase != nil {
			*a.typedPassphrase = passphrase
		}
		if !errors.Is(err, home.ErrPassphrase) || a.passphraseFile != "" || try == passphraseTries {
			return key, err
		}
		a.terminal.Say("Wrong passphrase.")
	}
}

func (a *app) newPassphrase(ctx context.Context, what string) (string, error) {
	passphrase, err := a.passphrase(ctx, "New passphrase for this device's "+what+": ")
	switch {
	case err != nil:
		return "", err
	case strings.TrimSpace(passphrase) == "":
		return "", errors.New("the passphrase is empty; without one, a copy of this device's files could open terminals")
	case a.passphraseFile != "":
		return passphrase, nil
	}
	again, err := a.passphrase(ctx, "The same again: ")
	if err == nil && again != passphrase {
		err = errors.New("the two passphrases differ")
	}
	return passphrase, err
}

// passphrase returns the same text however it was typed or saved: in one
// Unicode form, and without the white space around it.
func (a *app) passphrase(ctx context.Context, prompt string) (text string, err error) {
	if a.passphraseFile != "" {
		text, err = readText(a.passphraseFile)
		text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	} else if text, err = a.terminal.AskSecret(ctx, prompt); errors.Is(err, tty.ErrNobody) {
		err = fmt.Errorf("%w for the key's passphrase: use --passphrase-file", err)
	}
	return norm.NFC.String(strings.TrimSpace(text)), err
}

// readText reads a small file as editors save it, with a byte order mark or in UTF-16.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxTextFile+1))
	if len(text) > maxTextFile {
		err = fmt.Errorf("%s is longer than 1 MiB", path)
	}
	return string(text), err
}
