// Package fault says what kind of error a job has met, also across a runner, which
// passes errors on as text.
//
//	_, err := beam.Run(ctx, runner, p)
//	if errors.Is(fault.Cause(err), fault.ErrInput) {
//
// Where a field would mend an error, the message names it in full, as in
// textfile.Params.Recursive. The commands put their flags in place of those names.
package fault

import (
	"errors"
	"fmt"
)

// The kinds of error, beside those of package fs.
var (
	// ErrParams is a mistake in the Params of a transform, or in how transforms are joined.
	ErrParams = errors.New("invalid parameters")
	// ErrInput is data that is damaged, or that cannot be read in just one way.
	ErrInput = errors.New("invalid input")
	// ErrLimit is input beyond a stated limit.
	ErrLimit = errors.New("beyond a limit")
)

// Params returns an [ErrParams] with a message as for [fmt.Errorf].
func Params(format string, args ...any) error { return kinded{fmt.Errorf(format, args...), ErrParams} }

// Input returns an [ErrInput] with a message as for [fmt.Errorf].
func Input(format string, args ...any) error { return kinded{fmt.Errorf(format, args...), ErrInput} }

// Limit returns an [ErrLimit] with a message as for [fmt.Errorf].
func Limit(format string, args ...any) error { return kinded{fmt.Errorf(format, args...), ErrLimit} }

type kinded struct{ cause, kind error }

func (k kinded) Error() string   { return k.cause.Error() }
func (k kinded) Unwrap() []error { return []error{k.cause, k.kind} }
