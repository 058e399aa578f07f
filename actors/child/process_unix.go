//go:build unix

package child

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// A process is a program running under a keeper: a second copy of vocerod that
// does nothing but outlive it. See [keep].
type process struct {
	pid      int
	keeper   *exec.Cmd
	lifeline *os.File
	reports  *os.File
	decoder  *json.Decoder
}

// A report is what a keeper says: once when its program has started or failed
// to, and once when nothing is left of it.
type report struct {
	PID   int
	Error string
}

func startProcess(program program, stdio [3]*os.File) (*process, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	orders, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		closeAll(orders, lifeline)
		return nil, err
	}
	p := &process{lifeline: lifeline, reports: reports, decoder: json.NewDecoder(reports), keeper: &exec.Cmd{
		Path: self, Args: []string{keeperName}, Env: []string{"GOMAXPROCS=1"},
		Stdin: stdio[0], Stdout: stdio[1], Stderr: stdio[2], ExtraFiles: []*os.File{orders, reporter},
		// What kills vocerod's group must leave the keeper to clear up.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}}
	err = p.keeper.Start()
	closeAll(orders, reporter)
	var started report
	if err == nil {
		err = json.NewEncoder(lifeline).Encode(program)
	}
	if err == nil {
		err = p.decoder.Decode(&started)
	}
	if err == nil && started.Error != "" {
		err = fmt.Errorf("%w %q: %s", ErrCannotStart, program.Args[0], started.Error)
	}
	if err != nil {
		p.stop()
		p.wait()
		return nil, err
	}
	p.pid = started.PID
	return p, nil
}

// stop has the keeper end the program, just as vocerod's death would.
func (p *process) stop() { _ = p.lifeline.Close() }

// wait returns how the program ended, once its descendants have too.
func (p *process) wait() string {
	ended := report{Error: "its keeper was killed"}
	_ = p.decoder.Decode(&ended)
	_ = p.keeper.Wait()
	_ = p.reports.Close()
	return ended.Error
}
