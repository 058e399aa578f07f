package child

import (
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable still works after an upgrade has replaced the file.
func executable() (string, error) { return "/proc/self/exe", nil }

// adopt makes the keeper the parent of every orphan among its descendants, in
// whatever group or session, and returns how to start the leader.
func adopt() *syscall.SysProcAttr {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// holdsGroup reports whether an unreaped child is in the group, which keeps its
// id from being reused.
func holdsGroup(group int) bool { return hasChild(unix.P_PGID, group) }

// children returns the keeper's unreaped children.
func (*family) children() []int {
	if !hasChild(unix.P_ALL, 0) {
		return nil
	}
	var pids []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && hasChild(unix.P_PID, pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func hasChild(kind, id int) bool {
	return unix.Waitid(kind, id, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil
}
