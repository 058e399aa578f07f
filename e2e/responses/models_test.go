package responses

import (
	"net/http"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestARefusalSaysWhatItWouldTake(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, fake.NewModel(t).Config(), fake.NewTools(t).Config("reports", "credential: caller"))
	const body = `{"input":"Hello","tools":[{"type":"mcp","server_url":"vocero/reports"}]}`
	s.Do("POST /v1/responses", body, harness.Bearer(harness.ViewerKey)).Fails(http.StatusForbidden, "forbidden", "[user service-account developer admin]")
	s.Do("POST /v1/responses", body, harness.Bearer(harness.AdminKey)).Fails(http.StatusForbidden, "forbidden", "credential: caller", "login")
}

func TestAModelIsLookedUpByName(t *testing.T) {
	t.Parallel()
	s, key := harness.Serve(t, fake.NewModel(t).Config(), "models: {default: {model: lab/large}}"), harness.Bearer(harness.AppKey)
	for path, name := range map[string]string{"default": "default", "lab/large": "lab/large", "lab%2Flarge": "lab/large"} {
		harness.Equal(t, "its id", s.Do("GET /v1/models/"+path, "", key).Is(http.StatusOK).JSON().Get("id").Str, name)
	}
	s.Do("GET /v1/models/other", "", key).Fails(http.StatusNotFound, "model_not_found")
}
