package manage

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/manager"
)

// SUR-8
func TestOnlyAServiceThatHasStartedEndsTheGap(t *testing.T) {
	type life struct{ starting, started, silent int } // in seconds
	for name, c := range map[string]struct {
		lives []life // with a second after each
		end   int64
	}{
		"one crash":               {[]life{{1, 99, 0}}, 130},
		"a crash loop":            {[]life{{1, 99, 0}, {9, 0, 0}, {9, 0, 0}, {5, 0, 0}}, 130},
		"crashes after logins":    {[]life{{1, 99, 0}, {1, 8, 0}, {1, 8, 0}}, 150},
		"slow checks":             {[]life{{1, 99, 0}, {98, 1, 0}}, 230},
		"a crash within them":     {[]life{{1, 99, 0}, {99, 0, 0}}, 200},
		"a kill that has to wait": {[]life{{1, 99, 999}}, 130},
	} {
		synctest.Test(t, func(t *testing.T) {
			var ended atomic.Int64
			began := time.Now()
			v := newVigil(t.Context(), 30*time.Second, func(context.Context) error {
				ended.CompareAndSwap(0, int64(time.Since(began)/time.Second))
				return nil
			})
			for _, life := range c.lives {
				service, conn := net.Pipe()
				go v.attend(conn)
				say := func(word string, seconds int) {
					for range seconds {
						time.Sleep(time.Second)
						fmt.Fprintln(service, word)
					}
				}
				say(manager.Starting, life.starting)
				say(manager.Started, life.started)
				time.Sleep(time.Duration(life.silent) * time.Second)
				service.Close()
				time.Sleep(time.Second)
			}
			if time.Sleep(time.Hour); ended.Load() != c.end {
				t.Errorf("%s: the sessions ended after %d s, want %d", name, ended.Load(), c.end)
			}
		})
	}
}
