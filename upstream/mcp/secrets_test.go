package mcp

import "testing"

func TestWhatCountsAsASecret(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"Authorization", "Bearer hunter2", "Bearer [redacted]"},
		{"API_KEY", "hunter2", "[redacted]"},
		{"GITHUB_PAT", "hunter2", "[redacted]"},
		{"DB_PASS", "hunter2", "[redacted]"},
		{"MYSQL_PWD", "hunter2", "[redacted]"},
		{"X-Auth", "hunter2", "[redacted]"},
		{"DATABASE_URL", "postgres://postgres:postgres@db/postgres", "postgres://[redacted]@db/postgres"},
		{"REDIS_URL", "redis://:p@ssword@cache:6379", "redis://[redacted]@cache:6379"},
		{"BASE_URL", "https://example.com:8443/users/@me", "https://example.com:8443/users/@me"},
		{"PWD", "/srv/app", "/srv/app"},
		{"COMPAT", "legacy", "legacy"},
		{"API_KEY", "none", "none"},
	} {
		if got := Secrets(nil).With(c.name, c.value).Strike(c.value); got != c.want {
			t.Errorf("%s=%s: got %q, want %q", c.name, c.value, got, c.want)
		}
	}
}
