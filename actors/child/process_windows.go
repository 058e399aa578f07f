package child

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A process is a program in a job object. Windows kills the job's members when
// its handle is closed, which even vocerod's death does.
type process struct {
	pid  int
	cmd  *exec.Cmd
	kill func()
}

func startProcess(program program, stdio [3]*os.File) (*process, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	p := &process{
		cmd:  &exec.Cmd{Path: program.Path, Args: program.Args, Env: program.Env, Dir: program.Dir, Stdin: stdio[0], Stdout: stdio[1], Stderr: stdio[2]},
		kill: sync.OnceFunc(func() { _ = windows.CloseHandle(job) }),
	}
	if err := p.cmd.Start(); err != nil {
		p.kill()
		return nil, fmt.Errorf("%w %q: %w", ErrCannotStart, program.Args[0], err)
	}
	p.pid = p.cmd.Process.Pid
	if err := enlist(job, p.pid); err != nil {
		_ = p.cmd.Process.Kill()
		p.wait()
		return nil, err
	}
	return p, nil
}

func enlist(job windows.Handle, pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	return windows.AssignProcessToJobObject(job, handle)
}

// stop has no signal to send: the closed stdin is all the warning there is.
func (p *process) stop() { time.AfterFunc(grace, p.kill) }

// wait returns how the program ended, and ends its descendants.
func (p *process) wait() string {
	_ = p.cmd.Wait()
	p.kill()
	return p.cmd.ProcessState.String()
}
