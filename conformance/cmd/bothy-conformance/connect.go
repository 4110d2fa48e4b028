package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
)

const defaultAddress = "127.0.0.1:7357"

type listenOptions struct {
	on, timers                 bool
	address, serve, proxy, tls string
}

func (l listenOptions) wanted() bool { return l.on || l.address+l.serve+l.proxy+l.tls != "" }

// pages returns what serves a web client on the runner's origin, or nil.
func (l listenOptions) pages() (http.Handler, error) {
	switch {
	case l.serve != "" && l.proxy != "":
		return nil, errors.New("give --serve or --proxy, not both")
	case l.serve != "":
		root, err := os.OpenRoot(l.serve)
		if err != nil {
			return nil, fmt.Errorf("--serve: %w", err)
		}
		files := http.FileServerFS(root.FS())
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			files.ServeHTTP(w, r)
		}), nil
	case l.proxy != "":
		target, err := url.Parse(l.proxy)
		if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Host == "" {
			return nil, fmt.Errorf("--proxy takes a URL such as http://localhost:5173, not %q", l.proxy)
		}
		return &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}, nil
	}
	return nil, nil
}

// A connection is the adapters of one run, and all that was started for them.
type connection struct {
	*options
	stderr   io.Writer
	adapters []*adapter.Adapter
	logs     []*adapter.Log
	site     *suite.Site
	launched *adapter.Process
	spawning sync.Mutex
}

func (c *connection) newLog() *adapter.Log {
	log := &adapter.Log{}
	if c.verbose {
		log.Copy = c.stderr
	}
	c.logs = append(c.logs, log)
	return log
}

func (c *connection) open(ctx context.Context, cases int) error {
	if c.listen.wanted() {
		return c.await(ctx)
	}
	var greetings errgroup.Group
	for range min(c.jobs, cases) {
		a, err := c.spawn(ctx)
		if err != nil {
			return err
		}
		greetings.Go(func() error { return a.Greet(c.role, c.timeout) })
	}
	if err := greetings.Wait(); err != nil {
		return err
	}
	if c.adapters[0].Info.Variant == adapter.Cookie {
		return &adapter.Broken{What: "has the variant cookie, which is for a page: use --serve or --proxy"}
	}
	return nil
}

func (c *connection) spawn(ctx context.Context) (*adapter.Adapter, error) {
	c.spawning.Lock()
	defer c.spawning.Unlock()
	a, err := adapter.Spawn(ctx, c.command, c.newLog())
	if err == nil {
		c.adapters = append(c.adapters, a)
	}
	return a, err
}

// spare returns what starts one more copy of the adapter, or nil for one that dials.
func (c *connection) spare(ctx context.Context) func() (*adapter.Adapter, error) {
	if c.listen.wanted() {
		return nil
	}
	return func() (*adapter.Adapter, error) {
		a, err := c.spawn(ctx)
		if err != nil {
			return nil, err
		}
		return a, a.Greet(c.role, c.timeout)
	}
}

func (c *connection) await(ctx context.Context) error {
	pages, err := c.listen.pages()
	if err != nil {
		return err
	}
	address := c.listen.address
	if address == "" {
		address = map[bool]string{true: defaultAddress, false: "127.0.0.1:0"}[len(c.command) == 0]
	}
	var authority *suite.Authority
	if c.listen.tls != "" {
		if authority, err = suite.KeepAuthority(c.listen.tls); err != nil {
			return fmt.Errorf("--tls: %w", err)
		}
	}
	if c.site, err = suite.ListenTLS(address, pages, authority); err != nil {
		return fmt.Errorf("%w; choose another with --address", err)
	}
	log := c.newLog()
	dialling, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	if len(c.command) == 0 {
		c.invite(pages != nil)
	} else if err := c.launch(log, giveUp); err != nil {
		return err
	}
	a, err := c.site.Await(ctx, dialling, log, c.timeout)
	if err == nil {
		a.Info.Set(adapter.TLS, c.site.TLS || a.Info.Has(adapter.TLS))
		a.Info.Set(adapter.Timers, c.listen.timers) // it has no copies, so these cases take minutes
		c.adapters = append(c.adapters, a)
	}
	return err
}

func (c *connection) invite(pages bool) {
	fmt.Fprintf(c.stderr, "Waiting for an adapter to dial %s\n", c.site.URL())
	origin, _ := url.Parse(c.site.Origin) // it is made of a listener's address
	ip := net.ParseIP(origin.Hostname())
	switch {
	case c.site.TLS:
		fmt.Fprintf(c.stderr, "The device has to trust http://%s%s, which is good until %s.\n",
			origin.Host, suite.AuthorityPath, c.site.Authority.Until().Format(time.DateOnly))
	case !ip.IsLoopback():
		fmt.Fprintln(c.stderr, "A device refuses plain http beyond loopback (DEV-30): add --tls DIR.")
	}
	if pages {
		fmt.Fprintf(c.stderr, "Open %s/ in a browser. If nothing happens, look at its console.\n", c.site.Origin)
	} else if ip.IsLoopback() {
		fmt.Fprintf(c.stderr, "From an Android device or emulator, first run: adb reverse tcp:%[1]s tcp:%[1]s\n", origin.Port())
	}
}

// launch starts the command that is to make an adapter dial. It may end at once, as xdg-open does, if it ends well.
func (c *connection) launch(log *adapter.Log, giveUp context.CancelCauseFunc) (err error) {
	placeholders := strings.NewReplacer("{url}", c.site.URL(), "{origin}", c.site.Origin)
	var command []string
	for _, word := range c.command {
		command = append(command, placeholders.Replace(word))
	}
	if c.launched, err = adapter.Launch(command, log); err != nil {
		return err
	}
	silent := &adapter.Broken{What: fmt.Sprintf("did not dial %s within %s. If it is slow to start, raise --timeout", c.site.URL(), c.timeout)}
	time.AfterFunc(c.timeout, func() { giveUp(silent) })
	go func() {
		if <-c.launched.Done; c.launched.Failed {
			giveUp(&adapter.Broken{What: fmt.Sprintf("ended (%s) before it dialled", c.launched.Status)})
		}
	}()
	return nil
}

// close returns the last lines of the adapter that broke, or else of the first.
func (c *connection) close() []string {
	blamed := 0
	var closing sync.WaitGroup
	for i, a := range c.adapters {
		if a.Context().Err() != nil {
			blamed = i
		}
		closing.Go(a.Close)
	}
	closing.Wait()
	if c.launched != nil {
		c.launched.Stop(time.Second)
	}
	if c.site != nil {
		c.site.Close()
	}
	if len(c.logs) == 0 {
		return nil
	}
	return c.logs[blamed].Take()
}
