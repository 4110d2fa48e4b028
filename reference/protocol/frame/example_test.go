package frame_test

import (
	"fmt"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

func Example() {
	encoded, _ := frame.Append(nil, frame.Frame{Type: frame.Resize, Cols: 80, Rows: 24})
	fmt.Printf("% x\n", encoded)
	f, _ := frame.Parse(encoded, protocol.Device)
	fmt.Println(f.Type, f.Cols, f.Rows)
	_, err := frame.Parse(encoded, protocol.Host)
	fmt.Println(err)
	// Output:
	// 03 00 50 00 18
	// resize 80 24
	// frame from the wrong side: resize
}
