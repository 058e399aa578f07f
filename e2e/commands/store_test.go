package commands

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/vocerod/vocerod/e2e/harness"
)

func TestABackupIsMadeOrFails(t *testing.T) {
	t.Parallel()
	s, to := harness.Serve(t), filepath.Join(t.TempDir(), "backups", "monday")
	misspelt, code := harness.Run(t, "store", "bakup", to, "--config", s.ConfigPath)
	harness.Equal(t, "exit code of a misspelt command", code, 1)
	harness.Contains(t, "its error", misspelt.Log(), "store backup DIRECTORY")

	_, code = harness.Run(t, "store", "backup", to, "--config", s.ConfigPath)
	harness.Equal(t, "exit code", code, 0)
	_, err := os.Stat(filepath.Join(to, "vocero.db"))
	harness.Equal(t, "error", err, nil)
}
