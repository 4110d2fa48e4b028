package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"bothy.example/terminal/internal/interrupt"
	"bothy.example/terminal/internal/tlc"
)

// mutateAll tries the mutants of the groups that match -config, and prints their scores.
func mutateAll(suite *tlc.Suite) error {
	ctx, stop := interrupt.Context(context.Background())
	defer stop()
	groups, err := suite.Groups()
	if err != nil {
		return err
	}
	names := matching(slices.Sorted(maps.Keys(groups)))
	if len(names) == 0 {
		return fmt.Errorf("no group in %s/mutants.toml matches %q", *dir, *only)
	}
	var problems []error
	for _, name := range names {
		score, err := suite.Score(name, groups[name])
		if err != nil || !*stale {
			if score, err = mutate(ctx, suite, name, groups[name]); err != nil {
				return err
			}
		}
		fmt.Printf("%s: of %d mutants, %d break a property, %d empty one, %d are undefined and %d survive\n", name, len(score.Outcomes),
			score.Count(tlc.Breaks), score.Count(tlc.Empties), score.Count(tlc.Undefined), score.Count(tlc.Survives))
		problems = append(problems, groups[name].Judge(score))
	}
	return errors.Join(problems...)
}

func mutate(ctx context.Context, suite *tlc.Suite, name string, group tlc.Group) (*tlc.Score, error) {
	began := time.Now()
	score, err := suite.Mutate(ctx, *jar, group, func(config string, tried, left int) {
		fmt.Printf("      %-32s %3d tried %3d left %4.0f s\n", config, tried, left, time.Since(began).Seconds())
		began = time.Now()
	})
	if err != nil {
		return nil, err
	}
	return score, suite.SaveScore(name, score)
}
