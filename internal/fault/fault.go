// Package fault marks the errors that a retry will not fix, so that commands can exit with the right code.
package fault

import (
	"errors"
	"fmt"
)

// Code is a process's exit code.
type Code int

// The exit codes are a promise to users' scripts.
const (
	Done     Code = 0
	Failed   Code = 1 // worth retrying
	Setup    Code = 2 // usage, config or the source's set-up is wrong
	Inexact  Code = 3 // finished, but data differs, a table is stopped or a day is inexact
	TimedOut Code = 4
)

type coded struct {
	error
	code Code
}

func (c coded) Unwrap() error { return c.error }

// With gives err an exit code. It keeps nil.
func With(code Code, err error) error {
	if err == nil {
		return nil
	}
	return coded{err, code}
}

// Setupf is fmt.Errorf for a fault that only a person can fix. The message names the cause and the remedy.
func Setupf(format string, args ...any) error { return With(Setup, fmt.Errorf(format, args...)) }

// CodeOf is the exit code for err.
func CodeOf(err error) Code {
	if err == nil {
		return Done
	}
	if c, ok := errors.AsType[coded](err); ok {
		return c.code
	}
	return Failed
}
