package vectorrun

import (
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func deadline(in struct {
	LatestInMS    int64                `json:"latest_in_ms"`
	LatestReason  protocol.CloseReason `json:"latest_reason"`
	IdleTimeoutMS int64                `json:"idle_timeout_ms"`
	OutputCounts  bool                 `json:"output_counts"`
	SinceAnswerMS int64                `json:"since_answer_ms"`
	SinceInputMS  int64                `json:"since_input_ms"`
	SinceOutputMS int64                `json:"since_output_ms"`
}) (result, error) {
	d := api.Deadline{LatestInMS: in.LatestInMS, LatestReason: in.LatestReason, Limits: api.SessionLimits{IdleTimeoutMS: in.IdleTimeoutMS, OutputCounts: in.OutputCounts}}
	left, reason, warn := d.Attached(api.Millis(in.SinceAnswerMS), api.Millis(in.SinceInputMS), api.Millis(in.SinceOutputMS))
	return result{"in_ms": left.Milliseconds(), "reason": reason, "warn": warn}, nil
}
