package harness

import "golang.org/x/sys/unix"

// Limit lowers or raises one of the process's resource limits, such as
// [unix.RLIMIT_FSIZE].
func (p *Process) Limit(resource int, most uint64) {
	p.t.Helper()
	var limit unix.Rlimit
	must(p.t, unix.Prlimit(p.PID(), resource, nil, &limit))
	limit.Cur = min(most, limit.Max)
	must(p.t, unix.Prlimit(p.PID(), resource, &limit, nil))
}

// CapMemory makes the process die if it needs more than this, unless it has the
// race detector, which maps several times what it watches.
func (p *Process) CapMemory(bytes uint64) {
	p.t.Helper()
	if !racing() {
		p.Limit(unix.RLIMIT_DATA, bytes)
	}
}
