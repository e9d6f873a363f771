package memfs

import (
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv/storagetest"
)

func TestBucketKeepsTheContract(t *testing.T) {
	_, config := New(true).Connect("suite")
	storagetest.Run(t, config, Root)
}

// The disk is weaker than the contract in that its Rename ignores versions.
func TestDiskKeepsTheContract(t *testing.T) {
	_, config := New(false).Connect("suite")
	storagetest.Run(t, config, Root, "StaleRename")
}
