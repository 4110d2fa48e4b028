package api_test

import (
	"fmt"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func ExampleProblem() {
	body := `{"type":"/api/v1/problems/terminal_denied","title":"Terminal denied","status":403,
		"code":"terminal_denied","reason":"session_limit","correlation_id":"019b7ca9-8c88-7a31-9f0e-5d2c41b7e6a0"}`
	problem := new(api.Problem)
	if protocol.DecodeJSON([]byte(body), problem) == nil && problem.Reason == api.ReasonSessionLimit {
		fmt.Println(problem)
	}
	// Output: terminal_denied (session_limit)
}
