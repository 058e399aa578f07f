// Package tcp makes small reads and writes cheaper.
//
// Go treats every read and write as a system call that may block, and wakes a
// monitor thread to watch it. On a server that sleeps between frames of audio or
// chunks of text, that is a seventh of all CPU time. A socket of Go's never blocks,
// so on Linux this package calls the kernel directly.
package tcp

import (
	"context"
	"net"
)

// Listener returns l, accepting connections that are cheaper to use.
func Listener(l net.Listener) net.Listener { return listener{l} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) { return direct(l.Listener.Accept()) }

// A Dialer makes connections that are cheaper to use.
type Dialer net.Dialer

// DialContext is [net.Dialer.DialContext].
func (d *Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return direct((*net.Dialer)(d).DialContext(ctx, network, address))
}
