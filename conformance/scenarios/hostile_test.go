//go:build linux

package scenarios

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/internal/testkit"
)

func init() {
	register(hostileTerminalSteps, "TM-T14")
	register(hostileBrowserSteps, "TM-T14")
}

// printing returns a command that prints a sequence at once and then byte by byte, says "reading",
// and shows the line that it reads. The sequence is in a file, so the command's echo does not hold it.
func (w *world) printing(sequence string) string {
	text, err := strconv.Unquote(`"` + sequence + `"`)
	w.check(err)
	file := filepath.Join(w.T.TempDir(), "hostile")
	w.check(os.WriteFile(file, []byte(text), 0o600))
	return `clear; f='` + file + `'; stty -echo; cat "$f"; for i in $(seq $(wc -c <"$f")); do dd bs=1 count=1 status=none; sleep .005; done <"$f";` +
		` printf '\nreading\n'; read -r line; stty echo; printf 'got <%s>\n' "$line" | cat -v`
}

// An obedientTerminal does all that output asks. Real ones differ in what they obey, so it stands for the worst.
type obedientTerminal struct {
	clipboard, title string
	links            []string
}

var obeyed = regexp.MustCompile(`(?:\x1b\]|\x{9d})(\d+);([^\a\x1b\x{9c}]*)|(?:\x1b\[|\x{9b})(18t|21t)`)

func (t *obedientTerminal) show(output string) (answers string) {
	for _, match := range obeyed.FindAllStringSubmatch(output, -1) {
		_, argument, _ := strings.Cut(match[2], ";")
		switch command := match[1] + match[3]; {
		case command == "52" && argument == "?":
			answers += "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(t.clipboard)) + "\a"
		case command == "52":
			text, _ := base64.StdEncoding.DecodeString(argument)
			t.clipboard = string(text)
		case command == "8" && argument != "":
			t.links = append(t.links, argument)
		case command == "0":
			t.title = match[2]
		case command == "21t":
			answers += "\x1b]l" + t.title + "\a"
		case command == "18t":
			answers += "\x1b[8;50;200t"
		}
	}
	return answers
}

func hostileTerminalSteps(sc stepper, w *world) {
	c, t, got := part[theCommandLine](w), obedientTerminal{}, ""
	sc.Step(`^a terminal that obeys every sequence, and whose clipboard holds "(\w+)"$`, func(text string) { t.clipboard = text })
	sc.Step(`^it runs a local shell$`, func() {
		c.terminal = testkit.StartInTerminal(w.T, exec.Command("env", "PS1=$ ", "sh"), 200, 50)
		w.T.Cleanup(func() { c.terminal.Stop(os.Kill) }) // a shell ignores SIGTERM
		c.terminal.Expect(shellPrompt)
	})
	sc.Step(`^it runs bothy open ?(\S*)$`, func(flags string) {
		c.host = w.plainHost()
		w.openInTerminal(flags).Expect(shellPrompt)
	})
	sc.Step(`^the shell prints "(.+)" at once and byte by byte$`, func(sequence string) {
		c.terminal.Type(w.printing(sequence) + "\r")
		c.terminal.Type(t.show(c.terminal.Expect(`(?s)^.*\nreading\r`)[0]) + "\r")
		got = c.terminal.Expect(`got <(.*)>\r`)[1]
	})
	sc.Step(`^the terminal's clipboard holds "(\w+)"$`, func(want string) error { return equal(t.clipboard, want, "the clipboard") })
	sc.Step(`^the terminal offers (?:no link|the link (\S+))$`, func(want string) error {
		return equal(strings.Join(slices.Compact(t.links), " "), want, "the links")
	})
	sc.Step(`^the shell is answered (?:nothing|with "(.+)")$`, func(want string) error {
		return equal(strings.Contains(got, want) && (got == "") == (want == ""), true, "it read "+got)
	})
}

func hostileBrowserSteps(sc stepper, w *world) {
	b := part[theBrowser](w)
	sc.Step(`^the page may use the clipboard, which holds "(\w+)"$`, func(text string) {
		b.Do(`await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
			await page.evaluate(text => navigator.clipboard.writeText(text), args[0])`, text)
	})
	sc.Step(`^the clipboard holds "(\w+)"$`, func(want string) error {
		return equal(chromium.Get[string](b.Tab, `return page.evaluate(() => navigator.clipboard.readText())`), want, "the clipboard")
	})
	sc.Step(`^the browser's shell prints "(.+)" at once and byte by byte$`, func(sequence string) {
		b.Type(w.printing(sequence))
		b.Expect(`^reading$`)
		b.Type("")
	})
	sc.Step(`^the browser answered "(.*)"$`, func(want string) error { return equal(b.Expect(`^got <(.*)>$`)[1], want, "the answer") })
	sc.Step(`^the person clicks on "(\w+)" in the terminal$`, func(text string) {
		b.Do(`await page.evaluate(() => { window.opened = []; window.open = url => void opened.push(url) });
			const {x, y} = await page.locator(".xterm-rows").getByText(args[0]).first().boundingBox();
			await page.mouse.move(x + 30, y + 60);
			await page.mouse.move(x + 4, y + 6);
			await page.locator(".xterm-cursor-pointer").waitFor();
			await page.mouse.click(x + 4, y + 6)`, text)
	})
	sc.Step(`^the browser has opened "(.*)"$`, func(want string) error {
		return equal(chromium.Get[string](b.Tab, `await page.locator("dialog").waitFor({state: "detached"}); return page.evaluate(() => opened.join())`), want, "opened")
	})
}
