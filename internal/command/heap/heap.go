// Package heap has a command collect garbage once while its heap is empty, and not while Beam and the storage
// clients are initialised.
// Setting the collector's pace would come too late: only a package without imports is initialised before those.
package heap

// ballast is never touched, so it takes no memory. It only raises the goal of the next collection.
var ballast = make([]byte, 8<<20) //nolint:unused // the collector sees it

// DropBallast is for the start of main.
func DropBallast() { ballast = nil }
