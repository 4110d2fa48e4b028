package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/screen"
	"bothy.example/terminal/reference/internal/names"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A kind is a list of things that people name by name, by ID or by an ID's end.
type kind[T any] struct {
	noun, topic, path string
	identify          func(T) (id protocol.ID, name string)
	// gone, if set, marks a thing whose name is free to mean another.
	gone func(T) bool
}

var (
	hosts = kind[api.Host]{"host", "hosts", "/hosts",
		func(h api.Host) (protocol.ID, string) { return h.ID, h.Name },
		func(h api.Host) bool { return h.State == api.HostRetired }}
	devices = kind[api.Device]{"device", "devices", "/devices",
		func(d api.Device) (protocol.ID, string) { return d.ID, d.Name },
		func(d api.Device) bool { return !d.RevokedAt.IsZero() }}
	people   = kind[api.User]{"person", "people", "/users", func(u api.User) (protocol.ID, string) { return u.ID, u.Name }, nil}
	groups   = kind[api.Group]{"group", "groups", "/groups", func(g api.Group) (protocol.ID, string) { return g.ID, g.Name }, nil}
	passkeys = kind[api.Passkey]{"passkey", "passkeys", "/passkeys", func(p api.Passkey) (protocol.ID, string) { return p.ID, p.Name }, nil}
	tokens   = kind[api.APIToken]{"token", "tokens", "/tokens", func(t api.APIToken) (protocol.ID, string) { return t.ID, t.Name }, nil}
	grants   = kind[api.Grant]{"grant", "grants", "/grants", func(g api.Grant) (protocol.ID, string) { return g.ID, short(g.ID) }, nil}
	// everySession has the closed ones too, which are many.
	everySession = kind[api.Session]{"session", "sessions --all", "/terminal/sessions", func(s api.Session) (protocol.ID, string) { return s.ID, short(s.ID) }, nil}
)

func (k kind[T]) list(ctx context.Context, a *app, filter url.Values) ([]T, error) {
	return device.List[T](ctx, a.client, k.path, filter)
}

// at returns the path of one thing.
func (k kind[T]) at(item T) string {
	id, _ := k.identify(item)
	return k.path + "/" + id.String()
}

// find has the server look typed up, and still chooses by itself, since an older server sends the whole list (API-18).
func (k kind[T]) find(ctx context.Context, a *app, typed string) (found T, err error) {
	var candidates []T
	if key := names.Key(typed); key != "" {
		if candidates, err = k.list(ctx, a, url.Values{"match": {key}}); err != nil {
			return found, err
		}
	}
	return k.choose(candidates, typed)
}

// choose returns the one candidate that typed names.
func (k kind[T]) choose(candidates []T, typed string) (found T, err error) {
	matches := k.match(candidates, strings.TrimSpace(typed))
	switch len(matches) {
	case 0:
		return found, fmt.Errorf("you can see no %s %q: 'bothy %s' lists them", k.noun, typed, k.topic)
	case 1:
		return matches[0], nil
	}
	return found, fmt.Errorf("%q names more than one %s: use one of the IDs %s", typed, k.noun, join(matches, func(item T) string {
		id, _ := k.identify(item)
		return id.String()
	}))
}

// match prefers a whole ID, so that no name can stand in for another thing's ID,
// and then a name as it is spelled, which tells some stored duplicates apart.
func (k kind[T]) match(all []T, typed string) (matches []T) {
	best := 0
	for _, item := range all {
		id, name := k.identify(item)
		var fit int
		switch {
		case strings.EqualFold(id.String(), typed):
			return []T{item}
		case strings.EqualFold(name, typed) || names.EndsIn(id, typed):
			fit = 2
		case names.Same(name, typed):
			fit = 1
		default:
			continue
		}
		if k.gone == nil || !k.gone(item) {
			fit += 2
		}
		if fit > best {
			best, matches = fit, nil
		}
		if fit == best {
			matches = append(matches, item)
		}
	}
	return matches
}

// id is find for an optional flag: nothing typed gives the zero ID.
func (k kind[T]) id(ctx context.Context, a *app, typed string) (protocol.ID, error) {
	if typed == "" {
		return protocol.ID{}, nil
	}
	item, err := k.find(ctx, a, typed)
	id, _ := k.identify(item)
	return id, err
}

// A namer gives the name for an ID. Names are a courtesy: one that the person
// may not list is shown as the ID's end.
type namer func(protocol.ID) string

// maxMatches is how many things one request may name (API-18).
const maxMatches = 50

// namer asks the server when the first name is needed. If it is told which IDs
// will be needed, and they are few, it asks for those alone.
func (k kind[T]) namer(ctx context.Context, a *app, needed ...protocol.ID) namer {
	known := sync.OnceValue(func() map[protocol.ID]string {
		query := url.Values{}
		for _, id := range needed {
			if !id.IsZero() && !slices.Contains(query["match"], id.String()) {
				if query.Add("match", id.String()); len(query["match"]) > maxMatches {
					query = nil
					break
				}
			}
		}
		byID := map[protocol.ID]string{}
		all, _ := k.list(ctx, a, query)
		for _, item := range all {
			id, name := k.identify(item)
			byID[id] = name
		}
		return byID
	})
	return func(id protocol.ID) string {
		if id.IsZero() {
			return ""
		}
		return cmp.Or(known()[id], short(id))
	}
}

// A completer lists what the shell may offer for an argument.
type completer func(context.Context, *app) ([]string, error)

func (k kind[T]) complete(ctx context.Context, a *app) (offered []string, err error) {
	all, err := k.list(ctx, a, nil)
	for _, item := range all {
		if _, name := k.identify(item); k.gone == nil || !k.gone(item) {
			offered = append(offered, screen.Text(name))
		}
	}
	return offered, err
}

func words(list ...string) completer {
	return func(context.Context, *app) ([]string, error) { return list, nil }
}

func (a *app) completion(complete completer) cobra.CompletionFunc {
	return func(c *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(c.Context(), 3*time.Second)
		defer cancel()
		if a.connect() != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		offered, _ := complete(ctx, a)
		return offered, cobra.ShellCompDirectiveNoFileComp
	}
}

// nameFlag adds a flag whose value the shell completes.
func (a *app) nameFlag(c *cobra.Command, value *string, name, usage string, complete completer) {
	c.Flags().StringVar(value, name, *value, usage)
	_ = c.RegisterFlagCompletionFunc(name, a.completion(complete)) // fails only without the flag
}

// filter makes a query of the IDs and texts that are set.
func filter(pairs map[string]any) url.Values {
	query := url.Values{}
	for name, value := range pairs {
		if value != (protocol.ID{}) && value != "" {
			query.Set(name, fmt.Sprint(value))
		}
	}
	return query
}
