package vectorrun

import (
	"github.com/charmbracelet/x/ansi"

	"bothy.example/terminal/internal/screen"
)

type screenInput struct {
	Cols       int      `json:"cols"`
	Rows       int      `json:"rows"`
	Output     hexBytes `json:"output"`
	AttachCols int      `json:"attach_cols"`
	AttachRows int      `json:"attach_rows"`
	Then       hexBytes `json:"then"`
}

func replayedScreen(in screenInput) (result, error) {
	host, device := screen.New(in.Cols, in.Rows, 1<<20), screen.New(in.AttachCols, in.AttachRows, 0)
	host.Write(in.Output)
	host.Resize(in.AttachCols, in.AttachRows)
	device.Write(host.Dump())
	device.Write(in.Then)
	view := device.View()
	for y, row := range view.Rows {
		view.Rows[y] = ansi.Strip(row)
	}
	return result{"rows": view.Rows, "x": view.X, "y": view.Y}, nil
}
