package operator

import (
	"net/http"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestOnlyWhatReachesTheDiskCountsAsACommit(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, fake.NewModel(t).Otherwise(fake.Echo).Config())
	s.Do("POST /v1/responses", `{"input":"Hello","store":false}`, admin).Is(http.StatusOK)
	harness.Contains(t, "metrics", metrics(s), "vocero_store_commit_seconds_count 0\n")
	s.Do("POST /v1/responses", `{"input":"Hello"}`, admin).Is(http.StatusOK)
	harness.Contains(t, "metrics", metrics(s), "vocero_store_commit_seconds_count 1\n")
}
