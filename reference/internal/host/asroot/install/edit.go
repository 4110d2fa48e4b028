package install

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2/unstable"

	"bothy.example/terminal/reference/internal/host/config"
)

// The configuration is the operator's text, so it is edited in place and keeps its comments.

var (
	bom        = []byte("\uFEFF")
	usersKey   = []string{"host_service", "session_users"}
	commaAfter = regexp.MustCompile(`\A\s*,[ \t]*`)
	commaLast  = regexp.MustCompile(`,[ \t]*\z`)
)

// A line is a table's header or a setting, with its whole key and its place in the text.
type line struct {
	key        []string
	start, end int
	items      []line // of an array; the key is the item's text
}

func parseLines(text []byte) (lines []line) {
	var parser unstable.Parser
	parser.Reset(text)
	var table []string
	for parser.NextExpression() {
		node := parser.Expression()
		l, first := span(node), true
		for keys := node.Key(); keys.Next(); first = false {
			l.key = append(l.key, string(keys.Node().Data))
			if at := span(keys.Node()).start; first && node.Kind != unstable.KeyValue {
				l.start = bytes.LastIndexByte(text[:at], '\n') + 1
				l.end = at + len(firstLine(text[at:]))
			}
		}
		if node.Kind != unstable.KeyValue {
			table = l.key
		} else {
			l.key = slices.Concat(table, l.key)
			for items := node.Value().Children(); items.Next(); {
				item := span(items.Node())
				item.key = []string{string(items.Node().Data)}
				l.items = append(l.items, item)
			}
		}
		lines = append(lines, l)
	}
	return lines
}

func span(n *unstable.Node) line {
	return line{start: int(n.Raw.Offset), end: int(n.Raw.Offset + n.Raw.Length)}
}

// firstLine includes the line's end.
func firstLine(text []byte) []byte { return bytes.SplitAfterN(text, []byte("\n"), 2)[0] }

func withUser(text []byte, name string) ([]byte, error) {
	return edit(text, func(c *config.Config) { c.SessionUsers = append(c.SessionUsers, name) }, func(text []byte) []byte {
		item := strconv.Quote(name)
		for _, l := range parseLines(text) {
			switch {
			case slices.Equal(l.key, usersKey) && len(l.items) > 0:
				return slices.Insert(text, l.items[len(l.items)-1].end, []byte(", "+item)...)
			case slices.Equal(l.key, usersKey):
				return slices.Insert(text, l.end-1, []byte(item)...)
			}
		}
		return withSetting(text, "session_users = ["+item+"]")
	})
}

func withoutUser(text []byte, name string) ([]byte, error) {
	workdirsKey := []string{"host_service", "claude_workdirs", name}
	return edit(text, func(c *config.Config) {
		c.SessionUsers = slices.DeleteFunc(c.SessionUsers, func(user string) bool { return user == name })
		delete(c.ClaudeWorkdirs, name)
	}, func(text []byte) []byte {
		for _, l := range slices.Backward(parseLines(text)) {
			if slices.Equal(l.key[:min(len(l.key), len(workdirsKey))], workdirsKey) {
				text = slices.Delete(text, l.start, l.end-1+len(firstLine(text[l.end-1:])))
			}
			for _, item := range slices.Backward(l.items) {
				if slices.Equal(l.key, usersKey) && item.key[0] == name {
					text = cutItem(text, item)
				}
			}
		}
		return text
	})
}

func cutItem(text []byte, item line) []byte {
	if comma := commaAfter.Find(text[item.end:]); comma != nil {
		return slices.Delete(text, item.start, item.end+len(comma))
	}
	return slices.Delete(text, item.start-len(commaLast.Find(text[:item.start])), item.end)
}

// edit accepts the rewritten text only if it means exactly the intended change.
func edit(text []byte, intend func(*config.Config), rewrite func([]byte) []byte) ([]byte, error) {
	want, err := config.Parse(text)
	if err != nil {
		return nil, err
	}
	intend(&want)
	body := bytes.TrimPrefix(text, bom)
	text = slices.Concat(text[:len(text)-len(body)], rewrite(slices.Clone(body)))
	got, err := config.Parse(text)
	wanted, _ := want.Encode()
	if result, _ := got.Encode(); err != nil || !bytes.Equal(result, wanted) {
		return nil, errors.New("the configuration is laid out in a way that this command cannot edit; " +
			"give session_users, lock, and each user's claude_workdirs, lines of their own under [host_service]")
	}
	return text, nil
}
