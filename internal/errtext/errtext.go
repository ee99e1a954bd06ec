// Package errtext makes errors whose text can be translated. It holds no translation, so the middleware may import it.
// In a program that does not link package message, it does what errors and fmt do.
package errtext

import (
	"fmt"
	"strings"
)

// Say fills in a format, in the current language. Package message sets it while the program starts.
var Say = func(format string, args []any) string { return fmt.Errorf(format, args...).Error() }

// New is errors.New. The text is translated when it is read, so the error may be a package-level variable.
func New(text string) error { return &translated{format: strings.ReplaceAll(text, "%", "%%")} }

// Errorf is fmt.Errorf, translated in the same way.
func Errorf(format string, args ...any) error {
	return &translated{format: format, args: args, english: fmt.Errorf(format, args...)}
}

type translated struct {
	format  string
	args    []any
	english error // holds the causes
}

func (e *translated) Error() string { return Say(e.format, e.args) }

func (e *translated) Unwrap() error { return e.english }

// Sprintf is for a part of an error.
func Sprintf(format string, args ...any) string { return Errorf(format, args...).Error() }
