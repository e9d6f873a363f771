//go:build unix

package local

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"sync"
	"syscall"
)

func inode(stat fs.FileInfo) uint64 { return stat.Sys().(*syscall.Stat_t).Ino }

func owners(stat fs.FileInfo) (owner, group string) {
	sys := stat.Sys().(*syscall.Stat_t)
	accounts.Lock()
	defer accounts.Unlock()
	ids := [2]uint32{sys.Uid, sys.Gid}
	names, known := accounts.names[ids]
	if !known {
		names = [2]string{strconv.Itoa(int(sys.Uid)), strconv.Itoa(int(sys.Gid))}
		if found, err := user.LookupId(names[0]); err == nil {
			names[0] = found.Username
		}
		if found, err := user.LookupGroupId(names[1]); err == nil {
			names[1] = found.Name
		}
		accounts.names[ids] = names
	}
	return names[0], names[1]
}

// accounts saves a search of the user database for each file of a listing.
var accounts = struct {
	sync.Mutex
	names map[[2]uint32][2]string
}{names: map[[2]uint32][2]string{}}

func syncFolder(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	// Some network and shared-folder file systems cannot sync a folder.
	if err := f.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
