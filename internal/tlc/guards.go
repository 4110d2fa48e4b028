package tlc

import (
	"regexp"
	"slices"
	"strings"
)

// A guard is a condition in a module that has no connective of its own: a comparison,
// or whatever stands where only a boolean can.
type guard struct {
	operator string // the definition that it is in
	from, to int    // its bytes
}

var lexeme = regexp.MustCompile(`"[^"]*"|\w+|\\[A-Za-z]+|/\\|\\/|\|->|<=>|-{4,}|={4,}|=>|->|==|<<|>>|<=|>=|\[\]|\S`)

var (
	brackets    = map[string]string{"(": ")", "[": "]", "{": "}", "<<": ">>"}
	connectives = strings.Fields(`/\ \/ => <=>`)
	askers      = strings.Fields(`IF CASE [] ~ /\ \/ => <=>`) // a boolean follows
	binders     = strings.Fields(`\A \E CHOOSE LAMBDA`)
	relations   = strings.Fields(`= # < > <= >= \in \notin \subseteq`)
	separators  = slices.Concat(askers, binders, strings.Fields(`THEN ELSE OTHER -> LET IN LOCAL EXCEPT == , : |-> !`))

	// The test that begins an arm of a CASE by the kind of event only says which event the arm is about.
	dispatch = regexp.MustCompile(`^(\w+\.(kind|type)|limit) (=|\\in) `)
)

// A term is a lexeme, or a pair of brackets with the terms between them.
type term struct {
	text     string
	from, to int
	inner    []term
}

// nest reads terms up to the closing bracket.
func nest(text string, places [][]int, closing string) (terms []term, rest [][]int) {
	for len(places) > 0 && text[places[0][0]:places[0][1]] != closing {
		t := term{text: text[places[0][0]:places[0][1]], from: places[0][0], to: places[0][1]}
		if places = places[1:]; brackets[t.text] != "" {
			if t.inner, places = nest(text, places, brackets[t.text]); len(places) > 0 {
				t.to, places = places[0][1], places[1:]
			}
		}
		terms = append(terms, t)
	}
	return terms, places
}

// A guardFinder needs no grammar: it cuts the terms at the separators, and looks at what is on both sides of each piece.
type guardFinder struct {
	text     string
	operator string
	found    []guard
}

func findGuards(module string) []guard {
	f := guardFinder{text: comment.ReplaceAllStringFunc(module, func(c string) string { return strings.Repeat(" ", len(c)) })}
	f.text, _, _ = strings.Cut(f.text, "====")
	terms, _ := nest(f.text, lexeme.FindAllStringIndex(f.text, -1), "")
	f.scan(terms, "")
	slices.SortStableFunc(f.found, func(a, b guard) int { return a.from - b.from })
	return f.found
}

// scan takes the terms between two brackets, and the separator that stands for the opening one.
func (f *guardFinder) scan(terms []term, opening string) {
	before, start := opening, 0
	for i, t := range append(terms[:len(terms):len(terms)], term{}) {
		assigns := before == "!" && t.text == "=" // in an EXCEPT
		if !assigns && t.text != "" && !slices.Contains(separators, t.text) && !strings.HasPrefix(t.text, "----") {
			continue
		}
		piece, name := terms[start:i], term{}
		if t.text == "==" { // the piece ends in the head of the next definition
			head := len(piece) - 1
			if piece[head].text == "(" {
				head--
			}
			piece, name = piece[:head], piece[head]
		}
		// In {e : x \in S} the second piece binds, and in {x \in S : p} the first.
		maps := opening == "{" && before == ":" && terms[1].text != `\in`
		f.consider(piece, before, t.text, maps)
		if name.text != "" && (f.text[name.from-1] == '\n' || before == "LOCAL") {
			f.operator = name.text
		}
		before, start = t.text, i+1
	}
}

func (f *guardFinder) consider(piece []term, before, after string, binds bool) {
	for i, t := range piece {
		opening := t.text
		if i > 0 && piece[i-1].text == "If" { // of HostSession.tla
			opening = "IF"
		}
		if t.inner != nil {
			f.scan(t.inner, opening)
		}
	}
	if len(piece) == 0 || binds || after == ":" || after == "|->" || slices.Contains(binders, before) {
		return
	}
	g := guard{f.operator, piece[0].from, piece[len(piece)-1].to}
	switch {
	case len(piece) == 1 && piece[0].text == "(":
	case piece[0].text == "On": // the configs without-… are its mutants
	case (before == "CASE" || before == "[]") && dispatch.MatchString(f.text[g.from:g.to]):
	case slices.Contains(askers, before), slices.Contains(connectives, after),
		slices.ContainsFunc(piece, func(t term) bool { return slices.Contains(relations, t.text) }):
		f.found = append(f.found, g)
	}
}
