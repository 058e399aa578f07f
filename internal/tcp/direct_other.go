//go:build !linux

package tcp

import "net"

func direct(conn net.Conn, err error) (net.Conn, error) { return conn, err }
