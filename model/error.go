// Package model holds the GORM models, the rules by which an inbox changes, and the domain errors.
package model

import (
	"errors"
	"fmt"
)

// ErrorKind is the class of an Error. Package handler maps each to one HTTP status.
type ErrorKind int

// The kinds of error. Any error that is not an Error is Internal.
const (
	Internal      ErrorKind = iota
	Malformed               // The request cannot be read.
	Invalid                 // It can be read, and breaks a rule.
	Unauthorized            // The caller is unknown.
	Forbidden               // The caller is known, and may not do this.
	NotFound                // The thing does not exist for this caller.
	Conflict                // It clashes with something stored.
	Gone                    // The id was deleted, and is never reused.
	TooLarge                // It is past a limit on size.
	TooMany                 // It is past a limit on rate or number.
	Unavailable             // An outage or overload of ours: the same call may succeed later.
	MethodUnknown           // The path exists, with other methods.
)

// Error is a failure that a caller can act on. Code is stable, and Message is safe to show.
type Error struct {
	Kind    ErrorKind
	Code    string
	Message string
	// Cause is for the log alone.
	Cause error
}

// Errorf returns an Error with a formatted message.
func Errorf(kind ErrorKind, code, format string, args ...any) error {
	return &Error{Kind: kind, Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Message + ": " + e.Cause.Error()
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.Cause }

// KindOf returns the kind of the first Error in err's chain.
func KindOf(err error) ErrorKind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Internal
}
