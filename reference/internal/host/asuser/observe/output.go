package observe

import (
	"context"
	"fmt"
	"os/exec"
	"time"
)

const (
	programTimeout = 15 * time.Second
	maxOutput      = 256 << 10
)

// output returns the end of what a program prints, or nothing if it overruns its time.
// The error says how it ended, and quotes none of its words.
func output(ctx context.Context, dir string, env []string, program string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	var out tail
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout = dir, env, &out
	cmd.WaitDelay = time.Second // a job that it leaves behind may hold the pipe
	killWithChildren(cmd)
	err := cmd.Run()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("no answer within %v", programTimeout)
	}
	return out, err
}

type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-maxOutput):]
	return len(p), nil
}
