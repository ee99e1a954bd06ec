package engine

import (
	"cmp"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

// A KeyError is a bad value in a config.
type KeyError struct {
	Key string // like "routes.0.rate"
	Err error
}

func (e *KeyError) Error() string { return e.Key + ": " + e.Err.Error() }

func (e *KeyError) Unwrap() error { return e.Err }

// Problems collects the first bad value of a config.
type Problems struct{ Err error }

// Check notes an error, if there is one.
func (p *Problems) Check(key string, err error) {
	if err != nil {
		p.Err = cmp.Or(p.Err, error(&KeyError{key, err}))
	}
}

// Require notes an error unless a condition holds.
func (p *Problems) Require(key string, ok bool, reason string) {
	if !ok {
		p.Check(key, errtext.New(reason))
	}
}
