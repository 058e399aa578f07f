//go:build interop

package interop

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/harness"
)

const principal = "auth: {stdio: {principal: {id: local, tenant_id: acme, roles: [viewer]}}}"

var shop = []string{filepath.Join(here, ".tools/python/bin/python"), filepath.Join(here, "servers/shop.py")}

// remoteShop starts the Python server over HTTP, and returns its config.
func remoteShop(t *testing.T) string {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer listener.Close()
	socket, err := listener.File()
	must(t, err)
	defer socket.Close()
	cmd := command(t, append(shop, "http")...)
	cmd.ExtraFiles, cmd.Stderr = []*os.File{socket}, t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // killed as the test ends
	return fmt.Sprintf("mcp_servers: {shop: {mode: remote, endpoint: 'http://%s/mcp', connect_timeout_s: 90}}", listener.Addr())
}

func TestPythonClientOverStdio(t *testing.T) {
	t.Parallel()
	const (
		tools    = "tools: ['total', 'refund', 'vocero_status', 'vocero_tools']"
		refund   = "refund failed: Error executing tool refund: no refunds"
		prompt   = "prompt: Greet Zoë."
		resource = "resource: 3 of tea"
		nobody   = " raised: no_identity: set auth.stdio.principal in vocerod's config"
	)
	served := []string{tools, "progress: 1.0 2.0 halfway", "total: {'total': 2.5}", refund, prompt, resource}
	for mode, revision := range map[string]string{"legacy": "2025-11-25", "auto": "2026-07-28"} {
		sees := func(t *testing.T, want []string, config ...string) {
			cmd := client(t, nil, "mcp_stdio.py", mode, harness.Binary(t), "mcp", "--config", harness.ConfigFile(t, config...))
			prints(t, cmd, append([]string{"revision: " + revision}, want...)...)
		}
		run(t, revision+" with a principal", func(t *testing.T) { sees(t, served, child("shop", shop...), principal) })
		run(t, revision+" with a remote server", func(t *testing.T) { sees(t, served, remoteShop(t), principal) })
		run(t, revision+" with no principal", func(t *testing.T) {
			sees(t, []string{"tools: []", "total" + nobody, "refund" + nobody}, child("shop", shop...))
		})
		run(t, revision+" with a wrong pin", func(t *testing.T) {
			pin := "mcp_servers: {shop: {tool_projection: {pins: {total: " + strings.Repeat("0", 64) + "}}}}"
			sees(t, []string{tools, `total failed: tool "total" no longer matches its pinned digest`, refund, prompt, resource}, child("shop", shop...), principal, pin)
		})
	}
}
