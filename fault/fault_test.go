package fault_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"github.com/beamtally/beamtally/fault"
)

func TestKindsSurviveAsText(t *testing.T) {
	own := errors.New("one's own")
	original := errors.Join(fault.Input("caf\xe9: %w", own), &fs.PathError{Op: "open", Path: "a: b", Err: syscall.ENOENT})
	got := fault.Cause(errors.New("plan 1: " + fault.Mark(original).Error() + "\nstack"))
	if want := strings.ToValidUTF8(original.Error(), "\ufffd"); fmt.Sprint(got) != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	for kind, want := range map[error]bool{
		own: true, fault.ErrInput: true, fs.ErrNotExist: true, syscall.ENOENT: true, fault.ErrParams: false, fs.ErrExist: false,
	} {
		if errors.Is(got, kind) != want {
			t.Errorf("errors.Is(%v) is not %v", kind, want)
		}
	}
	if got := fault.Cause(errors.New("the runner: failed")); got != nil {
		t.Errorf("an error without a mark gave %v", got)
	}
}
