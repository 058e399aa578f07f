package commands

import (
	"net/http"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestADemoThatSpendsMoneyHandsOutNoKey(t *testing.T) {
	t.Parallel()
	cmd, _ := demoCommand(t)
	cmd.Env = append(cmd.Env, "OPENAI_BASE_URL="+fake.NewModel(t).URL, "OPENAI_API_KEY="+fake.ModelKey)
	demo, url, key := startDemo(t, cmd)
	harness.Contains(t, "the welcome", demo.Stdout(), url+"/#key="+key+"\n")
	setup := harness.At(demo, url).Do("POST /api/console", "", "Origin: "+url).Is(http.StatusOK)
	harness.Contains(t, "what the page is told", setup.Body, "Alice")
	harness.Lacks(t, "what the page is told", setup.Body, key)
}
