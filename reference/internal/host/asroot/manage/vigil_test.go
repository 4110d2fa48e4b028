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
	type life struct {
		seconds time.Duration
		starts  bool
	}
	for name, c := range map[string]struct {
		lives []life // with a second after each
		end   time.Duration
	}{
		"one crash":            {[]life{{100, true}}, 130},
		"a crash loop":         {[]life{{100, true}, {9, false}, {9, false}, {5, false}}, 130},
		"crashes after logins": {[]life{{100, true}, {9, true}, {9, true}}, 150},
		"slow checks":          {[]life{{100, true}, {99, true}}, 230},
		"a crash within them":  {[]life{{100, true}, {99, false}}, 200},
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
				if time.Sleep(life.seconds * time.Second); life.starts {
					fmt.Fprintln(service, manager.Started)
				}
				service.Close()
				time.Sleep(time.Second)
			}
			if time.Sleep(time.Hour); ended.Load() != int64(c.end) {
				t.Errorf("%s: the sessions ended after %d s, want %d", name, ended.Load(), c.end)
			}
		})
	}
}
