package local

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/beamtally/beamtally/io/storage/driver"
)

// A version tells a file that has only grown, as a log does, from one that has been
// written anew. The inode alone cannot: truncating keeps it, and a new file often
// gets that of the last one removed.
type version struct {
	inode          uint64
	size, modified int64
	// ends is a checksum of the first and last bytes, or 0 until the file is pinned.
	ends uint64
}

func versionOf(stat fs.FileInfo) version {
	return version{inode: inode(stat), size: stat.Size(), modified: stat.ModTime().UnixNano()}
}

func (v version) String() string {
	var packed []byte
	for _, n := range []uint64{v.inode, uint64(v.size), uint64(v.modified), v.ends} {
		packed = binary.AppendUvarint(packed, n)
	}
	return string(packed)
}

func parseVersion(text string) version {
	packed := strings.NewReader(text)
	next := func() uint64 {
		n, _ := binary.ReadUvarint(packed) // a version that is not ours matches no file
		return n
	}
	return version{next(), int64(next()), int64(next()), next()}
}

// checksumEnds never returns 0.
func checksumEnds(f *os.File, size int64) (uint64, error) {
	const endSize = 2048
	n := min(size, endSize)
	ends := make([]byte, 2*n)
	_, headErr := f.ReadAt(ends[:n], 0)
	_, tailErr := f.ReadAt(ends[n:], size-n)
	if errors.Is(tailErr, io.EOF) {
		return 0, driver.ErrShrank
	}
	return 1<<32 | uint64(crc32.ChecksumIEEE(ends)), cmp.Or(headErr, tailErr)
}

// Pin lets a file grow. One that was not pinned must stay as it was listed.
func (Disk) Pin(_ context.Context, file driver.Info) (driver.Info, error) {
	f, err := os.Open(string(file.Path))
	if err != nil {
		return file, driver.PathError("open", file.Path, err)
	}
	defer f.Close()
	pinned := parseVersion(file.Version)
	// Files under /sys claim a size that they do not have. Reading them says so.
	if pinned.ends, err = checksumEnds(f, file.Size); errors.Is(err, driver.ErrShrank) {
		return file, nil
	}
	file.Version = pinned.String()
	return file, driver.PathError("read", file.Path, err)
}

// unchangedReader fails rather than return bytes of another version of its file.
type unchangedReader struct {
	*os.File
	// listed is zero if any version will do. checked is the last one found to extend it.
	listed, checked version
}

func (r *unchangedReader) start(listed string, offset int64) error {
	r.listed = parseVersion(listed)
	err := r.check()
	if err == nil && offset > 0 {
		_, err = r.Seek(offset, io.SeekStart)
	}
	return err
}

func (r *unchangedReader) Read(p []byte) (int, error) {
	n, err := r.File.Read(p)
	if err := r.check(); err != nil {
		return 0, err
	}
	return n, err
}

func (r *unchangedReader) check() error {
	if r.listed.size == 0 { // which is also what the files under /proc claim
		return nil
	}
	stat, err := r.Stat()
	if err != nil {
		return err
	}
	now, listed := versionOf(stat), r.listed
	switch {
	case now == r.checked, now == listed:
		return nil
	case now.inode != listed.inode:
		return driver.ErrReplaced
	case now.size < listed.size:
		return driver.ErrShrank
	case listed.ends == 0, now.size == listed.size && now.modified != listed.modified:
		return errChanged
	}
	ends, err := checksumEnds(r.File, listed.size)
	if err == nil && ends != listed.ends {
		return errChanged
	}
	r.checked = now
	return err
}

var errChanged = errors.New("the file was changed or replaced after it was listed")
