package spec_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/spec/internal/markdown"
	"bothy.example/terminal/spec/internal/tree"
)

func TestLinksResolve(t *testing.T) {
	for _, broken := range brokenLinks(t, os.DirFS(testkit.Root(t))) {
		t.Error(broken)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	root := fstest.MapFS{
		"doc/b c.md":        {Data: []byte("# Why `cek`, *then*?\n## Twice\n## Twice\n```sh\n# comment\n```\n")},
		"node_modules/x.md": {Data: []byte("[not ours](gone.md)")},
		"a.md": {Data: []byte(`# Top
[a](#top) [b](doc) [c](doc/b%20c.md#why-cek-then) [d](doc/b%20c.md#twice-1) [e](https://example.org/x) ` + "`[f](code.md)`" + `

[wrapped
words](gone.md) ![image](gone.png "title") [g](#bottom) [h](doc/b%20c.md#comment) [i](../a.md) [j](/a.md)

[label]: lost.md
`)},
	}
	want := []string{
		"a.md:4: gone.md: no such file", "a.md:4: gone.png: no such file", "a.md:4: #bottom: no such heading",
		"a.md:4: doc/b%20c.md#comment: no such heading", "a.md:4: ../a.md: no such file",
		"a.md:4: /a.md: not a relative link", "a.md:7: lost.md: no such file",
	}
	if got := brokenLinks(t, root); !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func brokenLinks(t *testing.T, root fs.FS) []string {
	t.Helper()
	files, err := tree.Files(root)
	testkit.Check(t, err)
	pages := map[string]string{}
	files = slices.DeleteFunc(files, func(file string) bool { return path.Ext(file) != ".md" })
	for _, file := range files {
		text, err := fs.ReadFile(root, file)
		testkit.Check(t, err)
		pages[file] = string(text)
	}
	var broken []string
	for _, file := range files {
		for _, link := range markdown.Links(pages[file]) {
			if fault := follow(root, pages, file, link.Target); fault != "" {
				broken = append(broken, fmt.Sprintf("%s:%d: %s: %s", file, link.Line, link.Target, fault))
			}
		}
	}
	return broken
}

// follow returns what is wrong with a link in file, or "".
func follow(root fs.FS, pages map[string]string, file, target string) string {
	u, err := url.Parse(target)
	switch {
	case err != nil:
		return err.Error()
	case u.Scheme != "":
		return ""
	case path.IsAbs(u.Path):
		return "not a relative link"
	case u.Path != "":
		file = path.Join(path.Dir(file), u.Path)
	}
	if _, err := fs.Stat(root, file); err != nil {
		return "no such file"
	}
	if text, ok := pages[file]; ok && u.Fragment != "" && !slices.Contains(markdown.Anchors(text), u.Fragment) {
		return "no such heading"
	}
	return ""
}
