//go:build unix && !linux

package child

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// adopt returns how to start the leader. Orphans go to init here, so one that
// has left the group is out of reach.
func adopt() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// holdsGroup reports whether the group has a member. Its id is not reused until
// it has none, and the keeper ends when it first sees that.
func holdsGroup(group int) bool { return syscall.Kill(-group, 0) == nil }

// children returns the keeper's unreaped children.
func (f *family) children() []int {
	if f.exit != "" {
		return nil
	}
	return []int{f.leader}
}
