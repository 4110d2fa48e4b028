package protocol

import "errors"

// A Flag is a JSON member that is true, or else left out. Its field needs the option omitzero.
type Flag bool

// UnmarshalJSON refuses every value but true.
func (f *Flag) UnmarshalJSON(value []byte) error {
	if *f = string(value) == "true"; !*f {
		return errors.New("not true")
	}
	return nil
}
