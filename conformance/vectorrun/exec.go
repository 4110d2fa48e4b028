package vectorrun

import "bothy.example/terminal/reference/protocol/frame"

func execOutput(in struct {
	Bodies []hexBytes `json:"bodies"`
}) (result, error) {
	var records frame.Records
	streams := map[frame.Stream]hexBytes{}
	for _, body := range in.Bodies {
		for len(body) > 0 {
			stream, data, rest, err := records.Cut(body)
			if err != nil {
				return verdict(false)
			}
			streams[stream], body = append(streams[stream], data...), rest
		}
	}
	if !records.Whole() {
		return verdict(false)
	}
	return result{"ok": true, "stdout": streams[frame.Stdout], "stderr": streams[frame.Stderr]}, nil
}
