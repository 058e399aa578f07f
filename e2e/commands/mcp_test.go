package commands

import (
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestMCPSaysWhichServersAUserCannotReach(t *testing.T) {
	t.Parallel()
	config := harness.ConfigFile(t, "auth: {stdio: {principal: {id: me, roles: [user]}}}",
		fake.NewTools(t).Config("reports", "credential: caller", "access: {roles: [admin]}")) // which is not dialled at the start
	p, code := harness.Run(t, "mcp", "--config", config)
	harness.Equal(t, "exit code", code, 0)
	harness.Contains(t, "the log", p.Log(), `"server":"reports"`, "the role user cannot reach")
}
