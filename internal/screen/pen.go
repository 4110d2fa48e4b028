package screen

import "strconv"

// A pen is what SGR sets.
type pen struct {
	fg, bg, lineColour colour
	attributes         uint16 // bit i is attributeCodes[i]
	underline          uint8  // 1 to 5: single, double, curly, dotted, dashed
	charset            byte   // only in a cell, whose character the device's terminal translates
}

var attributeCodes = [...]struct{ on, off int }{{1, 22}, {2, 22}, {3, 23}, {5, 25}, {7, 27}, {8, 28}, {9, 29}, {53, 55}}

// A colour is 0 for the default, or a kind with a value in the low 24 bits.
// Terminals tell the first 16 apart by how they were named.
type colour uint32

const (
	named colour = (iota + 1) << 24 // the value is added to 30 or 40
	indexed
	direct
	colourValue = 1<<24 - 1
)

func (p *pen) apply(c *csi) {
	for i := 0; i < c.n; {
		code, end := int(c.values[i]), i+1
		for c.joined>>end&1 != 0 {
			end++
		}
		switch {
		case code == 0:
			*p = pen{}
		case 30 <= code && code <= 37, 90 <= code && code <= 97:
			p.fg = named | colour(code-30)
		case 40 <= code && code <= 47, 100 <= code && code <= 107:
			p.bg = named | colour(code-40)
		case code == 38, code == 39:
			end = p.fg.read(c, i, end)
		case code == 48, code == 49:
			end = p.bg.read(c, i, end)
		case code == 58, code == 59:
			end = p.lineColour.read(c, i, end)
		case code == 4 && end > i+1 && c.values[i+1] <= 5:
			p.underline = uint8(c.values[i+1])
		case code == 4:
			p.underline = 1
		case code == 21:
			p.underline = 2
		case code == 24:
			p.underline = 0
		default:
			p.setAttribute(code)
		}
		i = end
	}
}

func (p *pen) setAttribute(code int) {
	for bit, codes := range attributeCodes {
		switch code {
		case codes.on:
			p.attributes |= 1 << bit
		case codes.off:
			p.attributes &^= 1 << bit
		}
	}
}

// read takes the colour whose code is parameter i, with colons up to end. It returns where the next code is.
func (k *colour) read(c *csi, i, end int) int {
	if c.values[i]%10 == 9 {
		*k = 0
		return end
	}
	at, length := i+2, 2
	switch c.or(i+1, 0) {
	case 5:
		*k, length = indexed|colour(c.or(at, 0)&0xff), 3
	case 2:
		if end-i > 5 { // a colour space comes first
			at++
		}
		*k, length = direct|colour(c.or(at, 0)&0xff<<16|c.or(at+1, 0)&0xff<<8|c.or(at+2, 0)&0xff), 5
	}
	if end > i+1 {
		return end
	}
	return i + length
}

// append writes the sequences that set p, whatever was set before.
func (p pen) append(out []byte) []byte {
	if p.charset = 0; p == (pen{}) {
		return append(out, "\x1b[m"...)
	}
	out = append(out, "\x1b[0"...)
	for bit := 0; p.attributes>>bit != 0; bit++ {
		if p.attributes>>bit&1 != 0 {
			out = appendNumbers(out, ';', attributeCodes[bit].on)
		}
	}
	if p.underline > 0 {
		if out = append(out, ";4"...); p.underline > 1 {
			out = appendNumbers(out, ':', int(p.underline))
		}
	}
	out = append(p.bg.append(p.fg.append(out, 30), 40), 'm')
	// This one stands alone and has colons, so that a terminal which lacks it takes none of its numbers for a code.
	switch k := p.lineColour; k &^ colourValue {
	case indexed:
		out = append(appendNumbers(append(out, "\x1b[58:5"...), ':', int(k&0xff)), 'm')
	case direct:
		out = append(appendNumbers(append(out, "\x1b[58:2:"...), ':', int(k>>16&0xff), int(k>>8&0xff), int(k&0xff)), 'm')
	}
	return out
}

func (k colour) append(out []byte, base int) []byte {
	switch k &^ colourValue {
	case named:
		return appendNumbers(out, ';', base+int(k&0xff))
	case indexed:
		return appendNumbers(out, ';', base+8, 5, int(k&0xff))
	case direct:
		return appendNumbers(out, ';', base+8, 2, int(k>>16&0xff), int(k>>8&0xff), int(k&0xff))
	}
	return out
}

func appendNumbers(out []byte, before byte, numbers ...int) []byte {
	for _, n := range numbers {
		out = strconv.AppendInt(append(out, before), int64(n), 10)
	}
	return out
}
