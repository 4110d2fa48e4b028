package vectors

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// maxJoined bounds what the "$join" forms of one vector may expand to.
const maxJoined = 2 << 20

var errJoin = errors.New(`"$join" takes a list of strings and [string, count] pairs`)

// expand returns a copy of v with every "$join" written out.
func expand(v any, budget *int) (_ any, err error) {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i := range v {
			if list[i], err = expand(v[i], budget); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		if parts, ok := v["$join"]; ok {
			return join(parts, budget)
		}
		object := make(map[string]any, len(v))
		for name := range v {
			if object[name], err = expand(v[name], budget); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return v, nil
}

func join(v any, budget *int) (string, error) {
	parts, ok := v.([]any)
	if !ok {
		return "", errJoin
	}
	var joined strings.Builder
	for _, part := range parts {
		times := any(1.0)
		if pair, ok := part.([]any); ok && len(pair) == 2 {
			part, times = pair[0], pair[1]
		}
		text, isText := part.(string)
		n, isNumber := times.(float64)
		if !isText || !isNumber || n < 0 || n != math.Trunc(n) {
			return "", errJoin
		}
		if n*float64(max(len(text), 1)) > float64(*budget) {
			return "", fmt.Errorf(`"$join" gives more than %d bytes`, maxJoined)
		}
		*budget -= int(n) * len(text)
		joined.WriteString(strings.Repeat(text, int(n)))
	}
	return joined.String(), nil
}
