package screen

import "strings"

// A View is what a person sees of a screen, in a form that can be compared.
type View struct {
	Rows  []string // each as the output that draws it, without the blanks at its end
	X, Y  int      // of the cursor, from 0
	Modes string   // as the output that sets them
}

// View is for judging a replay by what it draws.
func (s *Screen) View() View {
	v := View{X: s.x, Y: s.y, Modes: string(s.keys.append(s.modes.append(nil)))}
	for _, r := range s.grid {
		var p painter
		p.row(&row{cells: r.cells, fill: r.fill}, 0, s.cols, &s.styles)
		p.endLine()
		v.Rows = append(v.Rows, strings.TrimSuffix(string(p.out), "\r\n"))
	}
	return v
}
