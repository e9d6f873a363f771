package localprism

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// sockets returns the address of each internet socket of this process, by its descriptor.
func sockets() (map[int]netip.AddrPort, error) {
	descriptors, err := os.ReadDir("/proc/self/fd")
	found := map[int]netip.AddrPort{}
	for _, descriptor := range descriptors {
		fd, _ := strconv.Atoi(descriptor.Name())
		if address := addressOf(unix.Getsockname(fd)); address.IsValid() {
			found[fd] = address
		}
	}
	return found, err
}

func addressOf(address unix.Sockaddr, _ error) netip.AddrPort {
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}

// openPorts returns the descriptors that listen on every interface, by their ports. It
// fails if this kernel would not let one be confined.
func openPorts() (map[int]int, error) {
	trial, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(bindToLoopback(trial), unix.Close(trial)); err != nil {
		return nil, err
	}
	all, err := sockets()
	ports := map[int]int{}
	for fd, address := range all {
		if listens, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); listens == 1 && address.Addr().IsUnspecified() {
			ports[int(address.Port())] = fd
		}
	}
	return ports, err
}

func bindToLoopback(fd int) error { return unix.BindToDevice(fd, "lo") }

// confineNewPort confines the one port that has been opened since before.
func confineNewPort(before map[int]int) (port int, err error) {
	ports, err := openPorts()
	for old := range before {
		delete(ports, old)
	}
	if err != nil || len(ports) != 1 {
		return 0, cmp.Or(err, fmt.Errorf("%d ports were opened together with prism's", len(ports)-1))
	}
	port = slices.Collect(maps.Keys(ports))[0]
	if err := bindToLoopback(ports[port]); err != nil {
		return 0, errors.Join(err, unix.Shutdown(ports[port], unix.SHUT_RDWR))
	}
	// The port has been open for a moment, so any stranger who came in is sent away.
	all, err := sockets()
	for fd, address := range all {
		if peer := addressOf(unix.Getpeername(fd)); int(address.Port()) == port && peer.IsValid() && !peer.Addr().IsLoopback() {
			err = errors.Join(err, unix.Shutdown(fd, unix.SHUT_RDWR))
		}
	}
	return port, err
}
