//go:build !linux

package tcp

import (
	"net"
	"time"
)

func direct(conn net.Conn, err error) (net.Conn, error) { return conn, err }

// AwaitStall returns at once, since here any write may be waiting for its peer.
func AwaitStall(time.Duration) {}
