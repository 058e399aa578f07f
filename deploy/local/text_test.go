//go:build unix

package local

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func startLlama(t *testing.T, options ...string) string {
	port := freePort(t)
	cmd := exec.Command(installed(t, "llama/bin/llama-server"), append(options, "--host", "127.0.0.1", "--port", port, "--jinja",
		"--model", installed(t, "test/model.gguf"), "--ctx-size", "2048", "--threads", "1", "--temp", "0", "--n-predict", "60")...)
	address := "http://127.0.0.1:" + port
	awaitLoaded(t, harness.Start(t, cmd), address+"/health")
	return address
}

// inTurn is a model that is the first server until a request has the tool's result, and then the second.
func inTurn(t *testing.T, calls, answers string) string {
	return proxy(t, func(body []byte) (string, []byte) {
		if !bytes.Contains(body, []byte(finding)) {
			return calls, body
		}
		body, _ = sjson.DeleteBytes(body, "tools") // or their grammar would replace the server's
		return answers, body
	})
}

func modelConfig(provider, url, calling string) string {
	return fmt.Sprintf("models: {default: {provider: %s, base_url: %s/v1, model: local, tool_calling: %s}}", provider, url, calling)
}

func TestTextTurns(t *testing.T) {
	llama := startLlama(t)
	for _, provider := range fake.Providers {
		t.Run(provider, func(t *testing.T) {
			c := harness.Serve(t, modelConfig(provider, llama, "native")).Converse(harness.UserKey)
			harness.Contains(t, "the answer", c.Say("What is the capital of France?").Is(http.StatusOK).Body, "Paris")

			story := c.Begin("Tell me a long story.", "Accept: text/event-stream")
			story.AwaitText("event: delta")
			c.Interrupt()
			harness.Contains(t, "the stream", story.Wait().Body, `"interrupted"`)

			c.Say(strings.Repeat("This is too long. ", 1000)).Fails(http.StatusBadGateway, "model_error", "context")
			harness.Contains(t, "the answer", c.Say("What is the capital of Italy?").Is(http.StatusOK).Body, "Rome")
		})
	}
}

// llama.cpp compiles every schema to a grammar, and one that it cannot compile fails the request.
func TestTextSchemas(t *testing.T) {
	llama := startLlama(t)
	tools := fake.NewTools(t, fake.Tool{Name: "odd", Schema: `{"type":"object","properties":{
		"anything":true, "nothing":false, "list":{"type":"array","items":true}, "unanchored":{"type":"string","pattern":"abc"}}}`})
	c := harness.Serve(t, modelConfig("openai", llama, "native"), tools.Config("backend")).Converse(harness.AdminKey)
	harness.Contains(t, "the answer", c.Say("What is the capital of France?").Is(http.StatusOK).Body, "Paris")
	harness.Equal(t, "whether the tool was listed", len(tools.Listings()) > 0, true)
}

// A model this small calls a tool, and stops calling it, only when it is made to.
// Reading the request and writing the reply remain the server's own work.
func TestTextCalls(t *testing.T) {
	const (
		arguments = `{"topic":"sales"}`
		schema    = `{"type":"object","properties":{"topic":{"enum":["sales"]}},"required":["topic"],"additionalProperties":false}`
	)
	answers := startLlama(t, "--grammar", `root ::= "In the north."`)
	for calling, options := range map[string][]string{
		"native": {"--chat-template-kwargs", `{"coax":true}`},
		"marker": {"--grammar", fmt.Sprintf("root ::= %q", fake.Marker("get_report", arguments))},
	} {
		model := inTurn(t, startLlama(t, options...), answers)
		for _, provider := range fake.Providers {
			t.Run(calling+"/"+provider, func(t *testing.T) {
				tools := fake.NewTools(t, fake.Tool{Name: "get_report", Schema: schema, Result: finding})
				server := harness.Serve(t, modelConfig(provider, model, calling), fake.NewLogin(t).Config(), tools.Config("backend", "credential: caller"))
				server.Login(fake.Alice.Phone).Say("In which region did sales rise?").Answers("In the north.")
				harness.Equal(t, "the calls", tools.Ran(), []string{"get_report " + arguments})
				harness.Equal(t, "the tool's bearer", tools.Calls()[0].Bearer, fake.Alice.Token)
			})
		}
	}
}
