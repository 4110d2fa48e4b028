package protocol_test

import (
	"fmt"

	"bothy.example/terminal/reference/protocol"
)

func ExampleDecodeJSON() {
	var size struct {
		Cols int `json:"cols"`
		Rows int `json:"rows,omitzero"`
	}
	for _, text := range []string{`{"cols":80}`, `{"rows":24}`, `{"cols":80,"rows":null}`, `{"cols":80,"Rows":24}`, `{"cols":80,"cols":81}`} {
		fmt.Println(protocol.DecodeJSON([]byte(text), &size))
	}
	// Output:
	// <nil>
	// JSON at /cols: required
	// JSON at /rows: invalid
	// JSON at /Rows: unknown_member
	// JSON: malformed
}

func ExampleCodeKind_Check() {
	pasted := " bothy_hpc_EXAMPLEhostpairingcode000000000000000000000_4SigQv\r\n"
	fmt.Println(protocol.PairingCode.Check(protocol.TrimCode(pasted)))
	fmt.Println(protocol.PairingCode.Check("bothy_hpc_EXAMPLEhostpairingcode000000000000000000001_4SigQv"))
	// Output:
	// <nil>
	// the code has a wrong character
}
