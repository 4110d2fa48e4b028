package vectorrun

import (
	"encoding/json"
	"fmt"
	"slices"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/message"
)

type role protocol.Role

func (r *role) UnmarshalText(text []byte) error {
	known, ok := map[string]protocol.Role{"device": protocol.Device, "host": protocol.Host, "server": protocol.Server}[string(text)]
	if !ok {
		return fmt.Errorf("unknown role %q", text)
	}
	*r = role(known)
	return nil
}

func frameEncode(in struct {
	Type     string   `json:"type"`
	Cols     uint16   `json:"cols,omitzero"`
	Rows     uint16   `json:"rows,omitzero"`
	ExitCode int32    `json:"exit_code,omitzero"`
	Data     hexBytes `json:"data,omitzero"`
}) (result, error) {
	f := frame.Frame{Cols: in.Cols, Rows: in.Rows, ExitCode: in.ExitCode, Data: in.Data}
	for t := frame.Start; t <= frame.ReplayEnd; t++ {
		if t.String() == in.Type {
			f.Type = t
		}
	}
	encoded, err := frame.Append(nil, f)
	return result{"frame": hexBytes(encoded)}, err
}

func frameDecode(in struct {
	From    role                `json:"from"`
	Frame   hexBytes            `json:"frame"`
	InForce protocol.Extensions `json:"in_force,omitzero"`
}) (result, error) {
	f, err := frame.ParseWith(in.Frame, protocol.Role(in.From), in.InForce)
	if err != nil {
		return verdict(false)
	}
	r := result{"ok": true, "type": f.Type.String()}
	switch f.Type {
	case frame.Start, frame.Resize:
		r["cols"], r["rows"] = f.Cols, f.Rows
	case frame.Ack:
		r["received"], r["room"] = f.Received, f.Room
	case frame.Resumed:
		r["input"] = f.Input
		fallthrough
	case frame.Resume:
		r["turn"], r["output"], r["room"], r["replay"] = f.Turn, f.Output, f.Room, f.Replay
	case frame.Signal:
		r["signal"], r["count"] = f.Signal, f.Count
	case frame.Shut:
		r["stream"] = f.Stream
	case frame.Data, frame.Terminal, frame.Command, frame.Lock:
		r["data"] = hexBytes(f.Data)
	case frame.Exit:
		r["exit_code"] = f.ExitCode
	}
	return r, nil
}

func frameOrder(in struct {
	From    role                `json:"from"`
	Frames  []hexBytes          `json:"frames"`
	InForce protocol.Extensions `json:"in_force,omitzero"`
}) (result, error) {
	order := frame.Order{From: protocol.Role(in.From), InForce: in.InForce}
	accepted := slices.IndexFunc(in.Frames, func(b hexBytes) bool {
		f, err := frame.ParseWith(b, order.From, in.InForce)
		return err != nil || order.Accept(f) != nil
	})
	if accepted < 0 {
		accepted = len(in.Frames)
	}
	return result{"accepted": accepted}, nil
}

// decodeMessage reads its own input, which can be longer than protocol.MaxJSON.
func decodeMessage(input []byte) (result, error) {
	var in struct {
		Channel message.Channel `json:"channel"`
		From    *role           `json:"from"`
		Text    *string         `json:"text"`
	}
	if err := json.Unmarshal(input, &in); err != nil {
		return nil, err
	}
	if in.From == nil || in.Text == nil || !slices.Contains([]message.Channel{message.Control, message.Data, message.Stream}, in.Channel) {
		return nil, fmt.Errorf("it needs %q, %q and a known %q", "from", "text", "channel")
	}
	m, err := message.Decode(in.Channel, protocol.Role(*in.From), []byte(*in.Text))
	if err != nil {
		return verdict(false)
	}
	return result{"ok": true, "op": m.Op()}, nil
}

func dataPath(in struct {
	Path string `json:"data_path"`
}) (result, error) {
	return verdict(message.ValidDataPath(in.Path))
}
