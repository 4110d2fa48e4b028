// Command check runs TLAPS and ProVerif on tla/proofs, compares the outcomes with
// its manifest, and writes them to tla/proofs/results. Where a prover is missing it
// checks by hash that the committed results are those of today's files. `make proofs` runs it.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"bothy.example/terminal/internal/interrupt"
)

type options struct {
	dir, cache      string
	tlapm, proverif string
	only            string
	stale           bool
	jobs            int
}

func main() {
	o := options{tlapm: cmp.Or(os.Getenv("TLAPM"), "tlapm"), proverif: cmp.Or(os.Getenv("PROVERIF"), "proverif")}
	flag.StringVar(&o.dir, "dir", "tla/proofs", "the folder of the proofs")
	flag.StringVar(&o.cache, "cache", ".cache/proofs", "where the provers work")
	flag.StringVar(&o.only, "only", "*", "take the proofs and twins that match this pattern")
	flag.BoolVar(&o.stale, "stale", false, "run a prover only where the committed result is out of date")
	flag.IntVar(&o.jobs, "jobs", min(runtime.NumCPU(), 4), "how many to run at once")
	flag.Parse()
	ctx, stop := interrupt.Context(context.Background())
	err := errors.Join(find(&o.tlapm, "TLAPM", "TLAPS 1.5.0"), find(&o.proverif, "PROVERIF", "ProVerif 2.05"))
	if err == nil {
		err = checkAll(ctx, o, os.Stdout)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// find makes a prover's path absolute, or empty if it is not installed.
func find(program *string, variable, name string) error {
	file, err := exec.LookPath(*program)
	switch {
	case err == nil:
		*program, err = filepath.Abs(file)
		return err
	case os.Getenv(variable) != "":
		return fmt.Errorf("%s: %w", variable, err)
	}
	fmt.Printf("NOT RUN: %s, whose results are checked by hash alone. To run it, put %s on the PATH or name it in %s.\n", name, *program, variable)
	*program = ""
	return nil
}

func checkAll(ctx context.Context, o options, out io.Writer) error {
	s, err := open(o.dir)
	if err != nil {
		return err
	}
	jobs, err := s.jobs()
	if err != nil {
		return err
	}
	var reporting sync.Mutex
	taken, failed := 0, 0
	// Twins come last, since they start from the fingerprints of their proofs.
	for _, twins := range []bool{false, true} {
		var group errgroup.Group
		group.SetLimit(max(o.jobs, 1))
		for _, name := range slices.Sorted(maps.Keys(jobs)) {
			if ok, _ := path.Match(o.only, name); !ok || jobs[name].isTwin() != twins {
				continue
			}
			taken++
			group.Go(func() error {
				r, how, err := s.check(ctx, o, name, jobs[name])
				reporting.Lock()
				defer reporting.Unlock()
				if err != nil {
					failed++
					fmt.Fprintf(out, "FAIL  %-34s %-7s %v\n", name, how, err)
				} else {
					fmt.Fprintf(out, "ok    %-34s %-7s %s\n", name, how, r)
				}
				return nil
			})
		}
		_ = group.Wait() // each reports its own failure
	}
	switch {
	case taken == 0:
		return fmt.Errorf("no proof or twin matches %q", o.only)
	case failed > 0:
		return fmt.Errorf("%d of %d failed. With the provers installed, `make proofs STALE=1` renews the results", failed, taken)
	}
	return s.strays(jobs)
}

func (r *result) String() string {
	if len(r.Failed) == 0 {
		return fmt.Sprintf("%3d proved", r.Proved)
	}
	return fmt.Sprintf("%3d proved; false, as meant: %s", r.Proved, strings.Join(r.Failed, " "))
}

// check returns a job's result, and how it came by it.
func (s *suite) check(ctx context.Context, o options, name string, j job) (*result, string, error) {
	program, prove := o.tlapm, tlaps
	if j.isProVerif() {
		program, prove = o.proverif, proVerif
	}
	if r, err := s.committed(name, j); program == "" || (o.stale && err == nil) {
		return r, "by hash", err
	}
	texts, err := s.sources(j)
	if err != nil {
		return nil, "", err
	}
	dir := filepath.Join(o.cache, name)
	if j.isTwin() {
		if err := inherit(dir, filepath.Join(o.cache, j.Proof)); err != nil {
			return nil, "", err
		}
	}
	r, err := prove(ctx, program, dir, j, texts)
	if err == nil {
		err = s.judge(j, r)
	}
	if err != nil {
		return nil, "run", err
	}
	r.Sources = hashes(texts)
	return r, "run", s.save(name, r)
}

// inherit makes a twin's folder a copy of its proof's, if that has one.
func inherit(twin, proof string) error {
	if err := os.RemoveAll(twin); err != nil {
		return err
	}
	if err := os.CopyFS(twin, os.DirFS(proof)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
