//go:build race

package tcp

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// move goes through package syscall, which alone tells the race detector that a
// buffer is used, and that a read comes after the write that it reads.
func move(trap, fd uintptr, p []byte) (int, unix.Errno) {
	call := syscall.Read
	if trap == unix.SYS_SENDTO {
		call = syscall.Write
	}
	n, err := call(int(fd), p)
	errno, _ := errors.AsType[unix.Errno](err)
	return n, errno
}
