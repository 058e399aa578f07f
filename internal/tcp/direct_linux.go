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
	n, err := c.in.run(c.raw.Read, p)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, c.failure("read", err)
}

func (c *conn) Write(p []byte) (int, error) {
	if len(p) == 0 || len(p) > maxDirect {
		return c.TCPConn.Write(p)
	}
	n, err := c.out.run(c.raw.Write, p)
	return n, c.failure("write", err)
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

	mu    sync.Mutex
	data  []byte
	done  int
	errno syscall.Errno
}

func (t *transfer) run(untilFinished func(func(uintptr) bool) error, p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data, t.done = p, 0
	err := untilFinished(t.attempt)
	if t.data = nil; err == nil && t.errno != 0 {
		err = t.errno
	}
	return t.done, err
}

func (t *transfer) receive(fd uintptr) bool {
	t.call(unix.SYS_RECVFROM, fd)
	return t.errno != unix.EAGAIN
}

func (t *transfer) send(fd uintptr) bool {
	for t.errno = 0; t.errno == 0 && t.done < len(t.data); {
		t.call(unix.SYS_SENDTO, fd)
	}
	return t.errno != unix.EAGAIN
}

func (t *transfer) call(trap, fd uintptr) {
	var n int
	if n, t.errno = move(trap, fd, t.data[t.done:]); t.errno == 0 {
		t.done += n
	}
}
