package main

import (
	"net"
	"os/exec"
)

// mcp-proxy, from npm, puts one stdio server on HTTP. It checks no caller and no
// arguments. Its event store is off, as its help advises for plain requests.
func init() {
	peers = append(peers, peer{name: "mcp-proxy", surfaces: []surface{frontDoor}, command: func(r rig) (*exec.Cmd, error) {
		host, port, err := net.SplitHostPort(r.address)
		return exec.Command("mcp-proxy", "--host", host, "--port", port, "--server", "stream", "--no-eventStore", "--", self(), stdioServerFlag), err
	}})
}
