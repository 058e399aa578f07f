package tcp

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A larger transfer takes the usual path. It means long work, which the monitor
// thread must be awake to preempt.
const maxDirect = 32 << 10

type conn struct {
	*net.TCPConn
	raw     syscall.RawConn
	in, out transfer
}

func direct(plain net.Conn, err error) (net.Conn, error) {
	socket, isTCP := plain.(*net.TCPConn)
	if !isTCP {
		return plain, err
	}
	c := &conn{TCPConn: socket}
	c.in.attempt, c.out.attempt = c.in.receive, c.out.send
	c.raw, err = socket.SyscallConn()
	return c, err
}

func (c *conn) Read(p []byte) (int, error) {
	if len(p) == 0 || len(p) > maxDirect {
		return c.TCPConn.Read(p)
	}
	c.in.Lock()
	defer c.in.Unlock()
	n, err := c.in.run(c.raw.Read, p)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, c.failure("read", err)
}

// Write leaves what the socket does not take at once to the usual path.
func (c *conn) Write(p []byte) (n int, err error) {
	c.out.Lock()
	defer c.out.Unlock()
	if len(p) > 0 && len(p) <= maxDirect {
		if n, err = c.out.run(c.raw.Write, p); n == len(p) || err != nil {
			return n, c.failure("write", err)
		}
	}
	defer stall()()
	rest, err := c.TCPConn.Write(p[n:])
	return n + rest, err
}

// failure returns the error that package net would, which net/http relies on.
func (c *conn) failure(op string, err error) error {
	if err == nil {
		return nil
	}
	if waiting, ok := errors.AsType[*net.OpError](err); ok {
		err = waiting.Err
	} else {
		err = os.NewSyscallError(op, err)
	}
	return &net.OpError{Op: op, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: err}
}

// A transfer is the read or the write under way. A closure would allocate for each.
type transfer struct {
	attempt func(fd uintptr) (finished bool)

	sync.Mutex
	data  []byte
	moved int
	errno syscall.Errno
}

func (t *transfer) run(untilFinished func(func(uintptr) bool) error, p []byte) (int, error) {
	t.data = p
	err := untilFinished(t.attempt)
	switch t.data = nil; {
	case err != nil, t.errno == unix.EAGAIN:
		return 0, err
	case t.errno != 0:
		return 0, t.errno
	default:
		return t.moved, nil
	}
}

func (t *transfer) receive(fd uintptr) bool {
	t.moved, t.errno = move(unix.SYS_RECVFROM, fd, t.data)
	return t.errno != unix.EAGAIN
}

func (t *transfer) send(fd uintptr) bool {
	t.moved, t.errno = move(unix.SYS_SENDTO, fd, t.data)
	return true
}
