package scan

import "unsafe"

// Overcopy is how many bytes [AppendBytes] moves at once.
const Overcopy = 32

// AppendBytes is append for bytes that are mostly short. Where both slices have
// the capacity, it copies a fixed size and so has no branch to mispredict. It may
// overwrite the spare capacity of dst.
func AppendBytes(dst, src []byte) []byte {
	n := len(dst)
	if len(src) > Overcopy || cap(src) < Overcopy || cap(dst)-n < Overcopy {
		return append(dst, src...)
	}
	to, from := (*[2][16]byte)(unsafe.Pointer(&dst[:n+1][n])), (*[2][16]byte)(unsafe.Pointer(unsafe.SliceData(src)))
	to[0] = from[0]
	to[1] = from[1]
	return dst[:n+len(src)]
}
