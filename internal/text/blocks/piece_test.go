package blocks

import "testing"

// Each block here starts with the rest of a short line.
func TestBlocksDoNotStartJustBeforeAPage(t *testing.T) {
	const page = 4 << 10
	for first := range int64(page) {
		offset, held := first, 0
		for block := range 40 {
			size := readSize(offset, held)
			if further := -offset & (page - 1); size <= 0 || size > defaultBlockSize || further > 0 && further < 32 && (block > 0 || size > 2*page) {
				t.Fatalf("from %d on, block %d reads %d bytes at %d", first, block, size, offset)
			}
			offset, held = offset+int64(held+size-block), block
		}
	}
}
