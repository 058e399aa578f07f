//go:build browser

package browser

import (
	"regexp"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestTheLinkOfADemoThatSpendsMoneySignsIn(t *testing.T) {
	t.Parallel()
	cmd := harness.Command(t, "demo", "--port", "0")
	cmd.Env = append(cmd.Env, "OPENAI_BASE_URL="+fake.NewModel(t).URL, "OPENAI_API_KEY="+fake.ModelKey)
	demo, printed := harness.Start(t, cmd), regexp.MustCompile(`(http://\S+#key=\w+)\n`)
	await.Until(t, "the link", func() bool { return printed.MatchString(demo.Stdout()) })

	p := open(t, printed.FindStringSubmatch(demo.Stdout())[1])
	p.sees(".welcome", "You are Alice")
	harness.Equal(t, "the address's fragment", p.do("", "evaluate", "location.hash").Str, "")
	p.do("", "reload")
	p.sees(".welcome", "You are Alice")
}
