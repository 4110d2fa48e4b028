package tlc

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/scanner"
)

// parseValue reads the TLA+ value at the start of text, as TLC prints it, into
// the types of encoding/json. Sets and tuples become lists, records and
// functions become objects.
func parseValue(text string) (any, error) {
	p := &parser{}
	p.Init(strings.NewReader(text))
	p.Mode = scanner.ScanIdents | scanner.ScanInts | scanner.ScanStrings
	p.Error = func(_ *scanner.Scanner, problem string) { p.fail(problem) }
	p.next()
	v := p.value()
	return v, p.err
}

type parser struct {
	scanner.Scanner
	token rune
	err   error
}

func (p *parser) fail(problem string) {
	if p.err == nil {
		p.err = fmt.Errorf("TLA+ value, line %d, column %d: %s", p.Line, p.Column, problem)
	}
}

// next moves on, and returns the text of the token that it leaves.
func (p *parser) next() string {
	text := p.TokenText()
	p.token = p.Scan()
	return text
}

func (p *parser) expect(symbol string) {
	for _, r := range symbol {
		if p.token != r {
			p.fail(fmt.Sprintf("found %q in place of %q", p.TokenText(), symbol))
		}
		p.next()
	}
}

func (p *parser) each(open, separator, end string, item func()) {
	p.expect(open)
	for first := true; p.err == nil && p.token != rune(end[0]); first = false {
		if !first {
			p.expect(separator)
		}
		item()
	}
	p.expect(end)
}

func (p *parser) value() any {
	list, object := []any{}, map[string]any{}
	element := func() { list = append(list, p.value()) }
	member := func(name, arrow string) {
		p.expect(arrow)
		object[name] = p.value()
	}
	switch p.token {
	case '{':
		p.each("{", ",", "}", element)
		return list
	case '<':
		p.each("<<", ",", ">>", element)
		return list
	case '[':
		p.each("[", ",", "]", func() { member(p.next(), "|->") })
		return object
	case '(':
		p.each("(", "@@", ")", func() { member(fmt.Sprint(p.value()), ":>") })
		return object
	}
	return p.atom()
}

// atom relies on TLA+ and JSON writing strings and integers alike.
func (p *parser) atom() (v any) {
	text := p.next()
	switch text {
	case "TRUE", "FALSE":
		return text == "TRUE"
	case "-":
		text += p.next()
	}
	if json.Unmarshal([]byte(text), &v) != nil {
		p.fail(fmt.Sprintf("%q is no value", text))
	}
	return v
}

// Format writes v, by way of its JSON form, as a TLA+ value. Lists become tuples.
func Format(v any) (string, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return "", err
	}
	var plain any
	if err := json.Unmarshal(data, &plain); err != nil {
		return "", err
	}
	return format(plain), nil
}

func format(v any) string {
	var parts []string
	switch v := v.(type) {
	case bool:
		return strings.ToUpper(strconv.FormatBool(v))
	case string:
		return strconv.Quote(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, name+" |-> "+format(v[name]))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case []any:
		for _, element := range v {
			parts = append(parts, format(element))
		}
	}
	return "<<" + strings.Join(parts, ", ") + ">>"
}
