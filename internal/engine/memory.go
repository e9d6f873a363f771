package engine

import "unsafe"

// allocate returns n zero values, on huge pages if they are many: first touching
// small pages would take longer than the work done in them.
func allocate[T any](n int) []T {
	values := make([]T, n)
	if memory := bytesOf(values); len(memory) >= hugePage {
		preferHugePages(memory)
	}
	return values
}

const (
	smallPage = 4 << 10
	hugePage  = 2 << 20
	// growth is large so that little is copied and touched on the way to full size.
	growth = 4
)

// allocateTouched is allocate for memory that is read before it is written. A page
// whose first touch is a read is mapped twice, and the second time stops all cores.
func allocateTouched[T any](n int) []T {
	values := allocate[T](n)
	var zero T
	for i := 0; i < n; i += smallPage / int(unsafe.Sizeof(zero)) {
		values[i] = zero
	}
	return values
}

// grownSize returns the first size that holds need among limit, limit/growth and
// so on, so that the last step lands on the limit. It is never less than need.
func grownSize(need, limit int) int {
	size := limit
	for size/growth >= need {
		size /= growth
	}
	return max(size, need)
}

// withRoom returns values with the capacity for more.
func withRoom[T any](values []T, more, limit int) []T {
	if len(values)+more <= cap(values) {
		return values
	}
	grown := allocate[T](grownSize(len(values)+more, limit))
	grown = grown[:copy(grown, values)]
	release(values)
	return grown
}

// release gives the memory of values, which must not be used again, back to the
// system. The next allocation then gets those pages, without waiting for a collection.
func release[T any](values []T) {
	if memory := bytesOf(values); len(memory) >= hugePage/2 {
		discardPages(memory)
	}
}

func bytesOf[T any](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), cap(values)*int(unsafe.Sizeof(value)))
}
