package identity

import (
	"context"

	"bothy.example/terminal/reference/internal/server/store"
)

type rehearserKey struct{}

// Rehearse returns the context of a request that c only previews (LIM-13). Under it, the credential is
// not read again, since its proof is for the preview. No step-up is needed, and no Write commits.
func Rehearse(ctx context.Context, c Caller, r store.Rehearsal) context.Context {
	return context.WithValue(store.Rehearse(ctx, r), rehearserKey{}, c)
}
