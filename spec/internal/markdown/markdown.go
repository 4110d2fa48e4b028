// Package markdown reads as much Markdown as the checks of the documents need:
// paragraphs, links and the anchors of headings.
package markdown

import (
	"fmt"
	"regexp"
	"strings"
)

// Paragraph is a run of lines outside code blocks, joined by spaces.
type Paragraph struct {
	Text string
	Line int
}

// Link is the target of a link or an image.
type Link struct {
	Target string
	Line   int // where its paragraph begins
}

var (
	fence      = regexp.MustCompile("^(```+|~~~+)")
	codeSpan   = regexp.MustCompile("``.+?``|`[^`]*`")
	inlineLink = regexp.MustCompile(`\[([^\[\]]*)\]\(([^()\s]+)(?: "[^"]*")?\)`)
	definition = regexp.MustCompile(`^\[[^\]^]+\]: +(\S+)`)
	heading    = regexp.MustCompile(`^#{1,6} +(.*)$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// prose returns the trimmed lines of text, with those of code blocks empty.
func prose(text string) []string {
	lines := strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n")
	open := ""
	for i, line := range lines {
		line = strings.TrimSpace(line)
		lines[i] = ""
		switch mark := fence.FindString(line); {
		case open == "" && mark == "":
			lines[i] = line
		case open == "":
			open = mark
		case line == mark && strings.HasPrefix(mark, open):
			open = ""
		}
	}
	return lines
}

// Paragraphs splits text at blank lines, and before each line that begins.
func Paragraphs(text string, begins func(line string) bool) []Paragraph {
	var all []Paragraph
	inside := false
	for i, line := range prose(text) {
		switch {
		case line == "":
		case !inside || begins(line):
			all = append(all, Paragraph{Text: line, Line: i + 1})
		default:
			all[len(all)-1].Text += " " + line
		}
		inside = line != ""
	}
	return all
}

// Unlink replaces each link in text with its words.
func Unlink(text string) string { return inlineLink.ReplaceAllString(text, "$1") }

// Links returns the links of text that lie outside code.
func Links(text string) []Link {
	var all []Link
	begins := func(line string) bool { return line[0] == '|' || definition.MatchString(line) }
	for _, para := range Paragraphs(text, begins) {
		if m := definition.FindStringSubmatch(para.Text); m != nil {
			all = append(all, Link{m[1], para.Line})
		}
		for _, m := range inlineLink.FindAllStringSubmatch(codeSpan.ReplaceAllString(para.Text, ""), -1) {
			all = append(all, Link{m[2], para.Line})
		}
	}
	return all
}

// Anchors returns the fragments that GitHub gives to the headings of text.
func Anchors(text string) []string {
	var all []string
	count := map[string]int{}
	for _, line := range prose(text) {
		m := heading.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		slug := strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(Unlink(m[1])), ""), " ", "-")
		if count[slug]++; count[slug] > 1 {
			slug = fmt.Sprintf("%s-%d", slug, count[slug]-1)
		}
		all = append(all, slug)
	}
	return all
}
