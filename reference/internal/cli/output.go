package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/cli/screen"
	"bothy.example/terminal/reference/internal/names"
	"bothy.example/terminal/reference/protocol"
)

// show prints value as JSON if that is wanted, and otherwise the rows in columns.
func (a *app) show(value any, rows ...[]string) error {
	if a.json {
		return a.printJSON(value)
	}
	w := tabwriter.NewWriter(a.terminal.Out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = screen.Text(cmp.Or(cell, "-")) // DEV-28
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	return w.Flush()
}

// table prints a list under a header, whose names are separated by spaces.
func table[T any](a *app, items []T, header string, row func(T) []string) error {
	if a.json { // making the rows would fetch names
		return a.printJSON(items)
	}
	rows := [][]string{strings.Fields(header)}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return a.show(items, rows...)
}

// done prints the result of a change: value as JSON, or a sentence.
func (a *app) done(value any, format string, args ...any) error {
	return a.show(value, []string{fmt.Sprintf(format, args...)})
}

func (a *app) printJSON(value any) error {
	compact, err := protocol.EncodeJSON(value)
	if err != nil {
		return err
	}
	var indented, safe bytes.Buffer
	if err := json.Indent(&indented, compact, "", "  "); err != nil {
		return err
	}
	for _, r := range indented.String() + "\n" {
		if r >= utf8.RuneSelf && screen.Text(string(r)) != string(r) { // JSON leaves these controls as they are
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err = safe.WriteTo(a.terminal.Out)
	return err
}

// short returns the end of an ID, which commands accept in its place.
func short(id protocol.ID) string { return id.String()[36-names.MinEnd:] }

func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04")
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func join[T any](items []T, text func(T) string) string {
	return strings.Join(each(items, text), ", ")
}

func each[T, V any](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

// listing makes the command that lists a kind. Its rows may name people.
func listing[T any](a *app, k kind[T], short, header string, row func(item T, person namer) []string) func(string) *cobra.Command {
	return func(use string) *cobra.Command {
		return a.command(use, short, func(ctx context.Context, _ []string) error {
			all, err := k.list(ctx, a, nil)
			if err != nil {
				return err
			}
			person := people.namer(ctx, a)
			return table(a, all, header, func(item T) []string { return row(item, person) })
		})
	}
}
