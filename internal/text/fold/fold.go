// Package fold removes differences of letter case.
package fold

import (
	"golang.org/x/text/cases"
	"golang.org/x/text/transform"

	"github.com/beamtally/beamtally/io/record/scan"
)

// Folding keeps no state, so goroutines can share this.
var folder = cases.Fold()

// Append appends text to dst with Unicode's full case folding. Invalid UTF-8 stays
// as it is.
func Append(dst, text []byte) []byte {
	start := len(dst)
	if dst = append(dst, text...); scan.LowerASCII(dst[start:]) {
		return dst
	}
	folded, _, _ := transform.Append(folder, dst[:start], text) // folding has no errors
	return folded
}
