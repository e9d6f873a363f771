// Package fold removes differences of letter case.
package fold

import (
	"golang.org/x/text/cases"
	"golang.org/x/text/transform"

	"github.com/beamtally/beamtally/internal/scan"
)

// Folding keeps no state, so goroutines can share this.
var folder = cases.Fold()

// Append appends text to dst with Unicode's full case folding. Invalid UTF-8 stays
// as it is.
func Append(dst, text []byte) []byte {
	if lowered := append(dst, text...); scan.LowerASCII(lowered[len(dst):]) {
		return lowered
	}
	folded, _, _ := transform.Append(folder, dst, text) // folding has no errors
	return folded
}
