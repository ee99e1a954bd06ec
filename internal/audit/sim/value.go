package sim

import (
	"cmp"

	"github.com/crawlbrake/crawlbrake/internal/web/gate"
)

// A Value is a text that a config makes from a request.
type Value struct {
	Text     string
	IsAbsent bool
	From     Inputs
	// Tests is what a config learns of the client when it looks at the value.
	Tests gate.Tests
	// Unknown names a part that cannot be worked out. The Text is then only a stand-in.
	Unknown string
}

// UnknownValue returns the value of something that cannot be worked out.
func UnknownValue(name string) Value {
	return Value{Text: name, From: FromUnknown, Tests: gate.Unseen, Unknown: name}
}

// With returns another text that is made from the value.
func (v Value) With(text string) Value {
	v.Text = text
	v.IsAbsent = false
	return v
}

// Plus joins two values.
func (v Value) Plus(other Value) Value {
	v.From |= other.From
	v.Tests |= other.Tests
	v.Unknown = cmp.Or(v.Unknown, other.Unknown)
	return v.With(v.Text + other.Text)
}

// Gives returns the result of a test of the value.
func (v Value) Gives(holds bool) Truth {
	if v.Unknown != "" {
		return UnknownTruth(v.Unknown)
	}
	return Truth{Holds: holds, Tests: v.Tests}
}

// A Truth is the result of a condition: true, false or unknown.
// An unknown part often does not matter, as in "false and unknown". So a whole condition is worked out before anything is assumed.
type Truth struct {
	Holds bool
	// Tests are those that decided it.
	Tests gate.Tests
	// Unknown names what it depends on, if that cannot be worked out. Holds then means nothing.
	Unknown string
}

// The truths that depend on nothing.
var (
	True  = Truth{Holds: true}
	False = Truth{}
)

// UnknownTruth returns the result of a test that cannot be worked out.
func UnknownTruth(name string) Truth { return Truth{Tests: gate.Unseen, Unknown: name} }

// Is reports whether the result is known, and is the given one.
func (t Truth) Is(holds bool) bool { return t.Unknown == "" && t.Holds == holds }

// Not reverses the result.
func (t Truth) Not() Truth {
	t.Holds = !t.Holds
	return t
}

// And takes one false side as its whole reason, and prefers the side that does not look at the client.
func (t Truth) And(other Truth) Truth {
	switch {
	case other.Is(false) && (other.Tests == 0 || !t.Is(false)):
		return other
	case t.Is(false):
		return t
	case t.Unknown != "", other.Unknown != "":
		return UnknownTruth(cmp.Or(t.Unknown, other.Unknown))
	}
	return Truth{Holds: true, Tests: t.Tests | other.Tests}
}

// Or is the mirror of And.
func (t Truth) Or(other Truth) Truth { return t.Not().And(other.Not()).Not() }
