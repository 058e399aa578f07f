// Package port finds ports for servers that cannot pick their own, or that must
// get theirs back after a restart.
package port

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// Systems give out ports above these to whoever asks for any, and so at any moment.
const first, count = 10000, 6000

var (
	mu sync.Mutex
	// claims are UDP sockets of the same numbers, which keep other callers off,
	// in any process, until this one ends.
	claims []net.PacketConn
)

// Reserve returns a TCP port on 127.0.0.1 that is free, and that nothing else
// will be given.
func Reserve() (port int, err error) {
	for range 100 {
		port = first + rand.N(count)
		if err = claim(fmt.Sprint("127.0.0.1:", port)); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("reserve a port: %w", err)
}

func claim(address string) error {
	conn, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	claims = append(claims, conn)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}
