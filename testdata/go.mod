// This module boundary keeps the odd file names below out of what `go install`
// downloads, which would refuse them.
module testdata
