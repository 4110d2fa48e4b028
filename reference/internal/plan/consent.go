package plan

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/prompt"
)

// Consent holds the flags of a command that shows a plan first.
type Consent struct{ DryRun, Yes bool }

// Register gives cmd the flags.
func (c *Consent) Register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.DryRun, "dry-run", false, "show what would be done, and change nothing")
	cmd.Flags().BoolVarP(&c.Yes, "yes", "y", false, "do not ask")
}

// CarryOut shows the plan, asks, and applies it.
func (c Consent) CarryOut(ctx context.Context, plan Plan) error {
	if len(plan) == 0 {
		fmt.Println("Nothing to do.")
		return nil
	}
	fmt.Println("This will:")
	plan.Print(os.Stdout)
	if c.DryRun {
		return nil
	}
	if !c.Yes && !prompt.Agreed(ctx, "Go ahead?") {
		return errors.New("nothing was changed; to go ahead without a question, add --yes")
	}
	if err := plan.Apply(ctx); err != nil {
		return err
	}
	fmt.Println("Done.")
	return nil
}
