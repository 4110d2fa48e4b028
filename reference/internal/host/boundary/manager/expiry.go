package manager

import (
	"context"
	"errors"
	"fmt"
	"strconv"
)

// OpExpired asks whether an account has reached its expiry date.
const OpExpired = "expired"

// Expired makes that request. A manager from before it, which an upgrade may leave running, gives [errors.ErrUnsupported].
func (Client) Expired(ctx context.Context, user string) (bool, error) {
	answer, err := ask(ctx, OpExpired, user)
	if errors.Is(err, ErrNotAllowed) {
		return false, fmt.Errorf("the service manager is of an older release: %w", errors.ErrUnsupported)
	} else if err != nil {
		return false, err
	}
	return strconv.ParseBool(answer)
}
