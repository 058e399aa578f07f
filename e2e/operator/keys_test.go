package operator

import (
	"net/http"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	nextKey = "the-next-key-of-the-app-0123"
	// The app's key is rotated, the developer is demoted and the user is gone.
	nextKeys = `auth: {allowed_origins: ["https://app.example.com"], api_keys: [
  {key: ` + nextKey + `, id: app, tenant_id: acme, roles: [service-account]},
  {key: ` + harness.AdminKey + `, id: admin, tenant_id: acme, roles: [admin]},
  {key: ` + harness.DeveloperKey + `, id: developer, tenant_id: acme, roles: [user]}]}`
)

func TestAReloadTakesUpKeysRolesAndOrigins(t *testing.T) {
	t.Parallel()
	model := fake.NewModel(t).Otherwise(fake.Echo).Config()
	s := harness.Serve(t, model)
	rotated, demoted, removed := s.Converse(harness.AppKey), s.Converse(harness.DeveloperKey), s.Converse(harness.UserKey)
	removed.Say("Hi").Answers("Hi")
	const origin = "Origin: https://app.example.com"
	rotated.Do("POST /api/conversations/current/interrupt", "", origin).Is(http.StatusForbidden)

	s.Reconfigure(model, nextKeys)
	s.AwaitLog("reloaded")
	harness.Lacks(t, "the log", s.Log(), "restart_needed")
	check := func() {
		s.Do("GET /v1/models", "", harness.Bearer(harness.AppKey)).Is(http.StatusUnauthorized)
		s.Do("GET /v1/models", "", harness.Bearer(nextKey)).Is(http.StatusOK)
		s.Do("GET /metrics", "", harness.Bearer(harness.DeveloperKey)).Is(http.StatusForbidden)
		rotated.Say("Hi", origin).Answers("Hi")
		demoted.Say("Hi").Fails(http.StatusUnauthorized, "unauthorized")
		removed.Do("GET /api/conversations/current", "").Fails(http.StatusUnauthorized, "unauthorized")
		s.Do("GET /api/operator/conversations/"+removed.ID+"/transcript", "", harness.Bearer(harness.AdminKey)).Is(http.StatusOK)
	}
	check()
	s.Restart()
	check()
}

func TestACallDoesNotOutliveItsKey(t *testing.T) {
	t.Parallel()
	speech := fake.NewSpeech(t, fake.Dialect{})
	s := harness.Serve(t, speech.Config())
	call := s.Converse(harness.UserKey).Dial()
	call.Send(`{"type":"session.update","session":{}}`)
	session := speech.Session()
	call.Until("session.updated")

	s.Reconfigure(speech.Config(), nextKeys)
	s.AwaitLog("reloaded")
	session.SpeechStarted()
	await.Until(t, "the call to be refused", func() bool {
		ended := s.Do("GET /api/operator/actors?view=ended&kind=speech", "", harness.Bearer(harness.AdminKey))
		return ended.JSON().Get("actors.0.close_reason").Str == "unauthorized"
	})
}
