package cli

import (
	"context"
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
func (a *app) unlockAndStepUp(locked *home.LockedKey) device.StepUpFunc {
	return func(ctx context.Context, c *device.Client, _ api.StepUpApprovalRequest) error {
		if a.passphraseFile == "" {
			defer a.terminal.Aside()()
		}
		for try := 1; ; try++ {
			passphrase, err := a.passphrase(ctx, "Passphrase of this device's step-up key: ")
			if err != nil {
				return err
			}
			key, err := locked.Unlock(passphrase)
			switch {
			case err == nil:
				return c.StepUp(ctx, key)
			case !errors.Is(err, home.ErrPassphrase) || a.passphraseFile != "" || try == passphraseTries:
				return err
			}
			a.terminal.Say("Wrong passphrase.")
		}
	}
}

func (a *app) newPassphrase(ctx context.Context) (string, error) {
	passphrase, err := a.passphrase(ctx, "New passphrase for this device's step-up key: ")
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
		err = fmt.Errorf("%w for the step-up key's passphrase: use --passphrase-file", err)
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
