package operator

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestARefusalIsLoggedUnderItsRequestID(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t)
	for _, route := range []string{"POST /api/reasoning", "POST /v1/responses", "GET /v1/models", "POST /mcp", "GET /v1/realtime"} {
		id := s.Do(route, "").Fails(401, "unauthorized").Header.Get("X-Request-Id")
		var lines []gjson.Result
		await.Until(t, "a log line for "+route, func() bool {
			lines = s.Logged("request_id", id)
			return lines != nil
		})
		harness.Equal(t, "the line", lines[0].Get("[message,code,route]").Raw, `["request_refused","unauthorized","`+route+`"]`)
	}
}
