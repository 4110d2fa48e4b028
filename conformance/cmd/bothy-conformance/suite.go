package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/offlinecases"
	"bothy.example/terminal/conformance/internal/report"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/internal/duration"
	"bothy.example/terminal/internal/interrupt"
	"bothy.example/terminal/spec"
)

const exitCodes = `Exit codes: 0 conforming, 1 not conforming, 2 a broken adapter or call.
conformance/README.md defines what an adapter says.`

const maxJobs = 64

// options are the flags of the commands device, host and server.
type options struct {
	role    string
	live    func() ([]suite.Case, error)
	command []string

	run, known, level string
	json, junit, html string
	list, verbose     bool
	timeout, slack    time.Duration
	jobs              int
	listen            listenOptions
}

func (o *options) addTo(cmd *cobra.Command, jobs int) *cobra.Command {
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.SortFlags = false
	flags.StringVar(&o.run, "run", "", "run only the cases whose name matches this regular `expression`, or that cite this requirement")
	flags.BoolVar(&o.list, "list", false, "list the cases and run nothing")
	flags.StringVar(&o.level, "level", string(spec.Base), "the `level` that must pass, base or hardened; both are always run")
	flags.StringVar(&o.known, "known-failing", "", "a `file` of case names that may fail; one that passes fails the run")
	flags.StringVar(&o.json, "json", "", "write the report to this `file` as JSON")
	flags.StringVar(&o.junit, "junit", "", "write the report to this `file` as JUnit XML")
	flags.StringVar(&o.html, "html", "", "write the report to this `file` as one HTML page")
	flags.Var(duration.Flag(&o.timeout, 7*time.Second), "timeout", "how long to wait for any one step")
	if o.role != "server" { // the specification gives a server no such times
		flags.Var(duration.Flag(&o.slack, 5*time.Second), "slack", "how far a time that the specification gives may be overrun; with 0 only --timeout bounds it")
	}
	flags.IntVar(&o.jobs, "jobs", jobs, "how many copies of the adapter run cases side by side")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "print every case, every failure in full, and the adapter's standard error")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.command = args
		ctx, stop := interrupt.Context(cmd.Context())
		defer stop()
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		out := &watchedOutput{Writer: cmd.OutOrStdout(), fail: fail}
		cmd.SetOut(out)
		err := o.execute(ctx, cmd)
		return cmp.Or(out.err, err)
	}
	return cmd
}

func (o *options) check() error {
	switch {
	case o.level != string(spec.Base) && o.level != string(spec.Hardened):
		return fmt.Errorf("--level is base or hardened, not %q", o.level)
	case o.timeout <= 0:
		return errors.New("--timeout must be more than 0")
	case o.slack < 0:
		return errors.New("--slack must not be less than 0")
	case o.jobs < 1 || o.jobs > maxJobs:
		return fmt.Errorf("--jobs is from 1 to %d", maxJobs)
	case o.listen.wanted() && o.jobs > 1:
		return errors.New("an adapter that dials the runner takes one case at a time: leave out --jobs")
	case len(o.command) == 0 && !o.listen.wanted() && !o.list:
		return fmt.Errorf("name the adapter: bothy-conformance %s -- COMMAND", o.role)
	}
	return nil
}

func (o *options) cases() (all, selected []suite.Case, _ error) {
	pattern, err := regexp.Compile(o.run)
	if err != nil {
		return nil, nil, fmt.Errorf("--run: %w", err)
	}
	var offline []suite.Case
	var offlineErr error
	if o.role != "server" { // what its vectors hold, the live cases send it
		offline, offlineErr = offlinecases.All(o.role)
	}
	live, liveErr := o.live()
	if err := errors.Join(offlineErr, liveErr); err != nil {
		return nil, nil, err
	}
	all = append(offline, live...)
	for _, c := range all {
		if pattern.MatchString(c.Name) || slices.Contains(c.Requirements, o.run) {
			selected = append(selected, c)
		}
	}
	if len(selected) == 0 {
		return nil, nil, fmt.Errorf("--run %q matches no case; --list shows them", o.run)
	}
	return all, selected, nil
}

func (o *options) execute(ctx context.Context, cmd *cobra.Command) error {
	if err := o.check(); err != nil {
		return err
	}
	all, selected, err := o.cases()
	if err != nil {
		return err
	}
	if o.list {
		return list(cmd.OutOrStdout(), selected)
	}
	var known map[string]bool
	if o.known != "" {
		if known, err = suite.ReadKnown(o.known, all); err != nil {
			return fmt.Errorf("--known-failing: %w", err)
		}
	}
	if err := o.checkFiles(); err != nil {
		return err
	}
	r := &suite.Report{
		Format: "bothy-conformance-report", Version: 1, Adapter: adapter.Info{Role: o.role},
		Level: spec.Level(o.level), Partial: len(selected) < len(all), Cases: []*suite.Result{},
	}
	log, err := o.fill(ctx, cmd, r, selected)
	for _, result := range r.Cases {
		if result.Known = known[result.Name]; result.Status != suite.Passed {
			result.Rerun = o.rerun(cmd, result.Name)
		}
	}
	return o.conclude(cmd, r, log, err)
}

func (o *options) conclude(cmd *cobra.Command, r *suite.Report, log []string, err error) error {
	if err == nil && len(r.Cases) == 0 {
		err = fmt.Errorf("no case that matches --run %q applies to this adapter", o.run)
		if lacking := append(r.Lacking(), r.NotRun...); lacking != nil {
			err = fmt.Errorf("%w, whose answer to hello does not name %s", err, strings.Join(lacking, ", "))
		}
	}
	if err != nil {
		r.Error = err.Error()
		text := report.Printable(r.Error)
		if len(log) > 0 {
			text += "\nIts last output:"
		}
		for _, line := range log {
			text += "\n  " + report.Printable(line)
		}
		return errors.Join(errors.New(text), o.writeFiles(r))
	}
	report.Text(cmd.OutOrStdout(), r, o.verbose)
	if err := o.writeFiles(r); err != nil {
		return err
	}
	if !r.OK() {
		return errNotConforming
	}
	return nil
}

// fill runs the cases. With an error it returns the last lines that the adapter logged.
func (o *options) fill(ctx context.Context, cmd *cobra.Command, r *suite.Report, cases []suite.Case) (log []string, err error) {
	c := &connection{options: o, stderr: cmd.ErrOrStderr()}
	defer func() { log = c.close() }()
	if err := c.open(ctx, len(cases)); err != nil {
		return nil, err
	}
	progress, done := newProgress(cmd, o.verbose)
	defer done()
	runner := suite.Runner{Adapters: slices.Clone(c.adapters), Spare: c.spare(ctx), Site: c.site, Timeout: o.timeout, Slack: o.slack, Progress: progress}
	began := time.Now()
	r.Adapter = c.adapters[0].Info
	r.NotRun, r.NotChecked = suite.NotSpoken(cases, r.Adapter), suite.NotChecked(cases, r.Adapter)
	r.Cases, err = runner.Run(ctx, cases)
	r.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	return nil, err
}

func list(w io.Writer, cases []suite.Case) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, c := range cases {
		about := c.About
		if c.Variant != "" {
			about += " (" + c.Variant + " only)"
		} else if c.Responder {
			about += " (with a responder)"
		}
		if c.Feature != "" {
			about += " (needs " + c.Feature + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", c.Name, c.Part(), strings.Join(c.Requirements, ","), about)
	}
	return table.Flush()
}
