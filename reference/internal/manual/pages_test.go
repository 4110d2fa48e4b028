package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A block is a fenced piece of code, without its indentation.
type block struct{ page, language, text string }

var fenced = regexp.MustCompile("(?s)```(\\w*)\n(.*?) *```")

// pages returns the text of each page by its file's name. Those on speed
// describe benchmarks and other programs, and are left out.
func pages(t *testing.T) map[string]string {
	files, _ := filepath.Glob("../../docs/*.md")
	if len(files) == 0 {
		t.Fatal("the manual has no pages")
	}
	all := map[string]string{}
	for _, file := range files {
		all[filepath.Base(file)] = read(t, file)
	}
	delete(all, "performance.md")
	delete(all, "sizing.md")
	return all
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func blocks(t *testing.T) (all []block) {
	indentation := regexp.MustCompile(`(?m)^ +`)
	for page, text := range pages(t) {
		for _, match := range fenced.FindAllStringSubmatch(text, -1) {
			all = append(all, block{page, match[1], indentation.ReplaceAllString(match[2], "")})
		}
	}
	return all
}

// find returns the one block of a page that holds these words.
func find(t *testing.T, page, words string) block {
	t.Helper()
	var found []block
	for _, b := range blocks(t) {
		if b.page == page && strings.Contains(b.text, words) {
			found = append(found, b)
		}
	}
	if len(found) != 1 {
		t.Fatalf("%s has %d blocks with %q", page, len(found), words)
	}
	return found[0]
}
