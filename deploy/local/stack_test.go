//go:build unix

package local

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// makeLocal runs `make local` as a terminal would, in a process group of its own.
// Its home has what is installed, but none of the developer's conversations.
func makeLocal(t *testing.T, settings ...string) *harness.Process {
	home := t.TempDir()
	for _, name := range []string{"env", "llama"} {
		must(t, os.Symlink(installed(t, name), filepath.Join(home, name)))
	}
	cmd := exec.Command("make", append([]string{
		"-C", "../..", "local", "LOCAL_HOME=" + home, "LOCAL_PORT=" + freePort(t), "LOCAL_THREADS=1", "LOCAL_CONTEXT=4096",
		"LOCAL_MODEL=" + installed(t, "test/model.gguf"), "LOCAL_WHISPER=" + installed(t, "test/whisper"),
		"LOCAL_VOICE=" + installed(t, "test/voice.onnx"), "LOCAL_SERVERS=", "LOCAL_CONFIG=",
	}, settings...)...)
	cmd.Env = append(os.Environ(), "LLAMA_ARG_N_PREDICT=20", "LLAMA_ARG_TOP_K=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p := harness.Start(t, cmd)
	t.Cleanup(func() { _ = syscall.Kill(-p.PID(), syscall.SIGKILL) })
	return p
}

func groupIsGone(leader int) bool { return errors.Is(syscall.Kill(-leader, 0), syscall.ESRCH) }

// TestStack has nothing scripted in it.
func TestStack(t *testing.T) {
	caller := startCaller(t)
	servers := filepath.Join(t.TempDir(), "servers.json")
	tools := fake.NewTools(t, fake.Tool{Name: "get_report"})
	must(t, os.WriteFile(servers, []byte(`{"mcpServers":{"mine":{"url":"`+tools.URL+`"}}}`), 0o600))

	port := freePort(t)
	stack := makeLocal(t, "LOCAL_PORT="+port, "LOCAL_SERVERS="+servers)
	server := harness.At(stack, "http://127.0.0.1:"+port)
	awaitLoaded(t, stack, server.URL+"/readyz")
	await.Until(t, "the key", func() bool { return strings.Contains(stack.Stdout(), "Ctrl-C") })
	key := regexp.MustCompile(`the key (\w+)`).FindStringSubmatch(stack.Stdout())[1]
	harness.Contains(t, "the console", server.Do("GET /", "").Body, "<html")

	conversation := server.Converse(key)
	call := phone{conversation.Dial(), t, caller}
	call.speak("What is the capital of Italy?")
	harness.Contains(t, "the answer's audio", call.hear("Rome"), "capital of italy is")
	call.hadNoError()
	harness.Equal(t, "whether LOCAL_SERVERS was listed", len(tools.Listings()) > 0, true)

	child := server.Do("GET /api/operator/actors?kind=child", "", harness.Bearer(key)).JSON().Get("actors.0.pid").Int()
	harness.Equal(t, "whether the time server runs", child > 0 && syscall.Kill(int(child), 0) == nil, true)
	must(t, syscall.Kill(-stack.PID(), syscall.SIGINT))
	stack.Wait()
	harness.Equal(t, "whether the stack is gone", groupIsGone(stack.PID()), true)
	await.Until(t, "the time server to go", func() bool { return syscall.Kill(int(child), 0) != nil })
}

func TestStackSaysWhatIsWrong(t *testing.T) {
	for setting, cause := range map[string]string{
		"LOCAL_PORT=99999":       "Set LOCAL_PORT",
		"LOCAL_CONTEXT=16k":      "LOCAL_CONTEXT must be",
		"LOCAL_SERVERS=/no/file": "LOCAL_SERVERS names no file",
		"LOCAL_MODEL=/no/file":   "Set LOCAL_MODEL",
		"LOCAL_MODEL=Makefile":   "llama.cpp exited",
		"LOCAL_WHISPER=deploy":   "speech-to-speech exited",
	} {
		t.Run(setting, func(t *testing.T) {
			stack := makeLocal(t, setting)
			harness.Equal(t, "make's exit code", stack.Wait(), 2)
			harness.Contains(t, "the error", stack.Log(), cause)
			harness.Equal(t, "whether the stack is gone", groupIsGone(stack.PID()), true)
		})
	}
}
