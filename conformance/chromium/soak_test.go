//go:build linux

package chromium_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
)

var (
	full = flag.Bool("full", false, "run the soak at full size")
	seed = flag.Uint64("seed", 1, "picks the soak's faults")
)

const firstNumber = 100_000

// The output is nothing but numbered queries for a mode. The terminal answers each with its number, and would
// show any stray byte. So the one file that takes the input also tells what output the terminal has had.
var soakProgram = fmt.Sprintf(`stty raw -echo; clear
(i=%d; until [ -e stop ]; do printf '\033[?%%d$p' $(seq $i $((i+39))); i=$((i+40)); sleep .05; done; echo $i >next) &
exec cat >got`, firstNumber)

// typist pastes numbered input without a pause: mostly a few bytes, and sometimes several frames.
const typist = `await page.evaluate(first => {
	window.next = first;
	let turns = 0;
	window.typing = setInterval(() => {
		const clipboardData = new DataTransfer();
		clipboardData.setData("text/plain", Array.from({length: ++turns % 40 ? 1 + turns % 3 : 2000}, () => "<" + next++ + ">").join(""));
		document.querySelector(".xterm textarea").dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
	}, 25);
}, args[0])`

var (
	answered = regexp.MustCompile(`\x1b\[\?(\d+);0\$y`)
	typed    = regexp.MustCompile(`<(\d+)>`)
)

// RES-7, RES-12, RES-14, RES-20
func TestConsoleSoak(t *testing.T) {
	rounds, longest := 4, time.Second
	if *full {
		rounds, longest = 100, 7*time.Second
	}
	var o instance.Options
	o.Set("terminal.host_heartbeat_interval", "1s") // how soon a host finds that its control connection is dead
	r := startRemote(t, o)
	r.shell()
	r.write("soak", soakProgram)
	r.Type("exec sh soak")
	r.await("got")
	r.sendIfHeld()
	r.Do(typist, firstNumber)

	random, uses := rand.New(rand.NewPCG(*seed, 0)), r.PasskeyUses()
	recoveries := map[string][]time.Duration{}
	for round := 0; round < rounds; {
		// Every third fault or so is followed by another, which meets the recovery.
		var name string
		for again := true; again && round < rounds; again = random.IntN(3) == 0 {
			side, kind := random.IntN(2), random.IntN(3)
			name = []string{"browser", "host"}[side] + " " + []string{"cut", "stall", "black hole"}[kind]
			l := []*line{r.browser, r.host}[side]
			time.Sleep(time.Duration(random.Int64N(int64(time.Second))))
			mend := []func() func(){l.cut, l.stall, l.swallow}[kind]()
			time.Sleep(time.Duration(random.Int64N(int64(longest))))
			mend()
			round++
		}
		mended, mark := time.Now(), fmt.Sprintf("<%d>", chromium.Get[int](r.Tab, `return page.evaluate(() => next)`))
		for !strings.Contains(r.read("got"), mark) {
			if time.Since(mended) > 2*testkit.Patience {
				t.Fatalf("seed %d: the session is not back after fault %d, a %s", *seed, round, name)
			}
			time.Sleep(50 * time.Millisecond)
		}
		recoveries[name] = append(recoveries[name], time.Since(mended).Round(100*time.Millisecond))
	}

	r.write("stop", "")
	testkit.Eventually(t, "the output to end", func() bool { return strings.HasSuffix(r.read("next"), "\n") })
	nextOut, _ := strconv.Atoi(strings.TrimSpace(r.read("next")))
	nextIn := chromium.Get[int](r.Tab, `return page.evaluate(() => { clearInterval(typing); return next })`)
	testkit.Eventually(t, "the last input and output", func() bool {
		got := r.read("got")
		return strings.Contains(got, fmt.Sprintf("<%d>", nextIn-1)) && strings.Contains(got, fmt.Sprintf("?%d;", nextOut-1))
	})
	got := r.read("got")
	checkNumbers(t, "input", typed.FindAllStringSubmatch(got, -1), nextIn)
	checkNumbers(t, "output", answered.FindAllStringSubmatch(got, -1), nextOut)
	if rest := typed.ReplaceAllString(answered.ReplaceAllString(got, ""), ""); rest != "" {
		t.Errorf("seed %d: the host got the stray bytes %.100q", *seed, rest)
	}
	r.Expect(`(?<![^])\s*(?![^])`)
	r.lacks(redrawn, inDoubt)

	t.Logf("%d faults: %d numbers of input and %d of output, %d passkeys, %d holds", rounds, nextIn-firstNumber, nextOut-firstNumber,
		r.PasskeyUses()-uses, chromium.Get[int](r.Tab, `return page.evaluate(() => holds)`))
	for name, times := range recoveries {
		slices.Sort(times)
		t.Logf("back after a %s: median %v, longest %v, of %d", name, times[len(times)/2], times[len(times)-1], len(times))
	}
}

func checkNumbers(t *testing.T, what string, found [][]string, next int) {
	t.Helper()
	for i, match := range found {
		if match[1] != strconv.Itoa(firstNumber+i) {
			t.Fatalf("seed %d: the %s has %s where %d is due", *seed, what, match[1], firstNumber+i)
		}
	}
	if len(found) != next-firstNumber {
		t.Errorf("seed %d: the %s has %d numbers of %d", *seed, what, len(found), next-firstNumber)
	}
}
