package manual

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
	hostconfig "bothy.example/terminal/reference/internal/host/config"
	serverconfig "bothy.example/terminal/reference/internal/server/config"
)

// A command is what --help says of it.
type command struct {
	flags []string
	below []string
}

var (
	flagName = regexp.MustCompile(`--[a-z][a-z-]*`)
	flagRow  = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`)
	listed   = regexp.MustCompile(`(?m)^  ([a-z-]+) +[A-Z][a-z]`)
	codeSpan = regexp.MustCompile("`([^`]+)`")
	call     = regexp.MustCompile(`(?m)(?:^|sudo |exec |\./)(bothy(?:-host|-server)?)((?: [^#|\n]*)?)$`)
)

// commands returns all commands by their words, such as "bothy hosts add".
func commands(t *testing.T) map[string]command {
	all := map[string]command{}
	var explore func(words ...string)
	explore = func(words ...string) {
		help, err := exec.Command(testkit.Binary(t, "reference/cmd/"+words[0]), slices.Concat(words[1:], []string{"--help"})...).Output()
		if err != nil {
			t.Fatal(words, err)
		}
		c := command{flags: submatches(flagRow, string(help)), below: submatches(listed, string(help))}
		all[strings.Join(words, " ")] = c
		for _, name := range c.below {
			explore(slices.Concat(words, []string{name})...)
		}
	}
	explore("bothy")
	explore("bothy-server")
	explore("bothy-host")
	return all
}

func submatches(re *regexp.Regexp, text string) (all []string) {
	for _, match := range re.FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

// spans returns the pieces of code in a page's sentences and tables.
func spans(page string) []string {
	return submatches(codeSpan, strings.ReplaceAll(fenced.ReplaceAllString(page, ""), "\n", " "))
}

func TestEveryCommandAndFlagExists(t *testing.T) {
	t.Parallel()
	known := commands(t)
	var anyFlag []string
	for _, c := range known {
		anyFlag = append(anyFlag, c.flags...)
	}
	checked := 0
	for name, page := range pages(t) {
		code := spans(page)
		for _, match := range fenced.FindAllStringSubmatch(page, -1) {
			for line := range strings.Lines(match[2]) {
				code = append(code, strings.TrimSpace(strings.Split(line, "#")[0]))
			}
		}
		for _, text := range code {
			flags := anyFlag
			if match := call.FindStringSubmatch(text); match != nil {
				path := match[1]
				for _, word := range strings.Fields(match[2]) {
					if len(known[path].below) == 0 || word[0] == '-' {
						break
					}
					if path += " " + word; known[path].flags == nil {
						t.Errorf("%s: there is no command %s", name, path)
					}
				}
				flags = known[path].flags
				checked++
			} else if !strings.HasPrefix(text, "--") {
				continue
			}
			for _, flag := range flagName.FindAllString(text, -1) {
				if !slices.Contains(flags, flag) {
					t.Errorf("%s: there is no flag %s in %q", name, flag, text)
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d commands were found in the manual", checked)
	}
}

// Settings, codes, metrics and variables all have an underscore.
func TestEveryNameIsInTheCode(t *testing.T) {
	t.Parallel()
	name := regexp.MustCompile(`\b[A-Za-z0-9]+(_[A-Za-z0-9]+)+\b`)
	known := map[string]bool{}
	for _, other := range strings.Fields(`authorized_keys connect_timeout listen_addresses pg_hba pg_restore proxy_pass proxy_ssl_verify BOTHYD_TERMINAL_IDLE_TIMEOUT`) {
		known[other] = true
	}
	for _, root := range []string{"..", "../../cmd", "../../protocol"} {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				for _, word := range name.FindAllString(read(t, path), -1) {
					known[word] = true
				}
			}
			return nil
		})
	}
	qualified := regexp.MustCompile(`^(server|database|auth|limits|terminal)\.\w+_\w+$`)
	all := pages(t)
	for file, page := range all {
		for _, span := range spans(page) {
			for _, word := range name.FindAllString(span, -1) {
				if !known[word] {
					t.Errorf("%s: the code has no %s", file, word)
				}
			}
			// The server's own tests hold that page to its settings.
			if qualified.MatchString(span) && !strings.Contains(all["server-configuration.md"], "| `"+span+"` |") {
				t.Errorf("%s: there is no setting %s", file, span)
			}
		}
	}
}

func TestEveryHostSettingIsListedWithItsDefault(t *testing.T) {
	row := regexp.MustCompile("(?m)^\\| `(\\w+)[.A-Z]*` \\| (?:`([^`]+)`|none) \\|")
	unlisted := map[string]bool{}
	for field := range reflect.TypeFor[hostconfig.Config]().Fields() {
		unlisted[strings.Split(field.Tag.Get("toml"), ",")[0]] = true
	}
	text := "[host_service]\n"
	for _, match := range row.FindAllStringSubmatch(pages(t)["host-configuration.md"], -1) {
		if !unlisted[match[1]] {
			t.Errorf("there is no setting %s", match[1])
		}
		if delete(unlisted, match[1]); match[2] != "" && match[1] != "profiles" {
			text += match[1] + " = " + match[2] + "\n"
		}
	}
	if len(unlisted) > 0 {
		t.Errorf("the manual lacks %v", slices.Sorted(maps.Keys(unlisted)))
	}
	if got, err := hostconfig.Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, hostconfig.Default()) {
		t.Errorf("the manual's defaults give %+v, %v", got, err)
	}
}

func TestTheServersExampleIsValid(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config.toml")
	testkit.Check(t, os.WriteFile(file, []byte(find(t, "server-configuration.md", "[terminal]").text), 0o600))
	if _, err := serverconfig.Load(file, nil); err != nil {
		t.Error(err)
	}
}
