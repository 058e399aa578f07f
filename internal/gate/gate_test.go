package gate_test

import (
	"encoding/json/jsontext"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
)

func shelf(server string, policy config.Server, definitions ...string) *gate.Shelf {
	raw := make([]jsontext.Value, len(definitions))
	for i, definition := range definitions {
		if !strings.HasPrefix(definition, "{") {
			definition = fmt.Sprintf(`{"name":%q}`, definition)
		}
		raw[i] = jsontext.Value(definition)
	}
	return gate.NewShelf(server, policy, raw)
}

func tool(definition string) *gate.Tool { return shelf("s", config.Server{}, definition).Tools[0] }

func verdict(refusal *gate.Refusal) gate.Verdict {
	if refusal == nil {
		return gate.Allowed
	}
	return refusal.Verdict
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestReaches(t *testing.T) {
	caller := func(role messages.Role, tenant string, token messages.Secret) messages.Caller {
		return messages.Caller{Tenant: tenant, Roles: []messages.Role{role}, Token: token}
	}
	callers := map[rune]messages.Caller{
		'l': caller(messages.RoleUser, "acme", "from login"),
		'j': caller(messages.RoleUser, "other", ""),
		'a': caller(messages.RoleAdmin, "acme", ""),
		'v': caller(messages.RoleViewer, "other", ""),
		'0': {},
	}
	for i, c := range []struct {
		server config.Server
		want   string
	}{
		{config.Server{}, "av"},
		{config.Server{Credential: config.CallerCredential}, "l"},
		{config.Server{Credential: config.CallerCredential, Access: &config.Access{Roles: []messages.Role{"admin"}}}, ""},
		{config.Server{Access: &config.Access{Roles: []messages.Role{"user"}}}, "lj"},
		{config.Server{Access: &config.Access{Roles: []messages.Role{}}}, ""},
		{config.Server{Access: &config.Access{Tenants: []string{"acme"}}}, "a"},
	} {
		for name, caller := range callers {
			equal(t, fmt.Sprintf("server %d, caller %c", i, name), gate.Reaches(caller, c.server), strings.ContainsRune(c.want, name))
		}
	}
}

func TestShelfAppliesPolicyAndSkipsTheUnusable(t *testing.T) {
	s := shelf("s", config.Server{Tools: config.ToolLists{
		Allow: []string{"a*", "pay"}, Deny: []string{"*/delete"}, Approval: []string{"pay"}, Finish: []string{"a?"},
	}}, "a1", "a/b/delete", "pay", "other", "a1", `{}`, `{"name":"a2","inputSchema":[]}`,
		`{"name":"a3","inputSchema":{"type":"string"}}`, `{"name":"a4","description":"kind","description":"cruel"}`)
	var got []string
	for _, tool := range s.Tools {
		got = append(got, fmt.Sprint(tool.Name, " ", tool.NeedsApproval, tool.MustFinish))
	}
	equal(t, "the tools", got, []string{"a1 false true", "pay true false"})
	equal(t, "the skipped", len(s.Skipped), 5)
	equal(t, "unapproved", verdict(s.Tool("pay").Check("{}", false)), gate.NeedsApproval)
	equal(t, "approved", verdict(s.Tool("pay").Check("{}", true)), gate.Allowed)
}

func TestArguments(t *testing.T) {
	const id = `"properties":{"id":{"type":"integer"}},"required":["id"]`
	for _, c := range []struct{ schema, good, bad string }{
		{``, `{}`, `null`},
		{``, ` {"a":1} `, `{"a":1} {}`},
		{``, `{"a":{"b":1}}`, `{"a":1,"a":2}`},
		{``, `{"a":[[[1]]]}`, `{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}`},
		{`"$id":"urn:t","properties":{"a":{"$ref":"#/$defs/a~1b/anyOf/0"}},"$defs":{"a/b":{"anyOf":[{"type":"string"}]}}`, `{"a":""}`, `{"a":1}`},
		{id, `{"id":12345678901234567890}`, `{"id":1.5}`},
		{`"$schema":"http://json-schema.org/draft-04/schema#",` + id, `{"id":1}`, `{}`},
		{`"$schema":"https://json-schema.org/draft/2019-09/schema",` + id, `{"id":1}`, `{"id":"1"}`},
		{`"properties":{"s":{"type":"string","pattern":"^(?=x)"}}`, `{"s":"x"}`, `{"s":1}`},
		{`"properties":{"pattern":{"type":"string","pattern":"^x"}}`, `{"pattern":"x"}`, `{"pattern":"y"}`},
		{`"oneOf":[{"required":["a"]},{"required":["b"]}]`, `{"a":1}`, `{"a":1,"b":1}`},
		{`"properties":{"a":{"$ref":"#"}},"additionalProperties":false`, `{"a":{"a":{}}}`, `{"a":{"b":1}}`},
		// The server is left to follow these.
		{`"properties":{"a":{"$ref":"https://schemas.invalid/a"}}`, `{"a":1}`, `[]`},
		{`"$anchor":"top","allOf":[{"$ref":"#top"}]`, `{}`, `[]`},
		{`"$ref":"#"`, `{}`, `[]`},
		{`"properties":{"a":{"$ref":"#/$defs/x"}},"$defs":{"x":{"anyOf":[{"$ref":"#/$defs/y"}]},"y":{"not":{"$ref":"#/$defs/x"}}}`, `{"a":1}`, `[]`},
	} {
		tool := tool(`{"name":"t","inputSchema":{` + c.schema + `}}`)
		equal(t, c.good+" under "+c.schema, verdict(tool.Check(c.good, false)), gate.Allowed)
		equal(t, c.bad+" under "+c.schema, verdict(tool.Check(c.bad, false)), gate.InvalidArguments)
	}
}

const pingDigest = "3f1b5ce7170804143ea6c840825f11e1fce1aed30dba5b7f0d83220f84066889"

func TestDigest(t *testing.T) {
	for definition, want := range map[string]string{
		`{"name":"ping"}`: pingDigest,
		`{"name":"ping","description":"","inputSchema":{ },"outputSchema":[],"title":"Ping"}`:                    pingDigest,
		`{"name":"ping","description":null,"annotations":{"readOnlyHint":true}}`:                                 pingDigest,
		`{"name":"cmp","inputSchema":{"type":"object", "properties":{}},"description":"a\u003cb \u0026 \u00e9"}`: "7834235e0bebd0b85a319c723b79707446281e25383426bd24fa6b1c2081cef5",
	} {
		equal(t, definition, tool(definition).Digest(), want)
	}
	withOutput := func(limit string) string {
		return tool(`{"name":"ping","outputSchema":{"maximum":` + limit + `}}`).Digest()
	}
	equal(t, "one number spelt two ways", withOutput("1e2"), withOutput("100.0"))
	equal(t, "two numbers alike", withOutput("1") == withOutput("2"), false)
}

func TestRecheck(t *testing.T) {
	const readOnly = `{"name":"ping","annotations":{"readOnlyHint":true}}`
	checked := tool(readOnly)
	pinned := config.Server{Projection: config.Projection{Pins: map[string]string{"ping": pingDigest}}}
	for now, want := range map[string]gate.Verdict{
		readOnly: gate.Allowed,
		"other":  gate.UnknownTool,
		"ping":   gate.Stale,
		strings.Replace(readOnly, "{", `{"description":"new",`, 1): gate.PinMismatch,
	} {
		_, refusal := shelf("s", pinned, now).Recheck(checked, "{}", false)
		equal(t, now, verdict(refusal), want)
	}
}

// Whatever servers call their tools, each has a legal alias and is found under
// both its names, and under no other tool's.
func TestCatalogNames(t *testing.T) {
	legal := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	parts := []string{"a", "b", "-", ".", "_", "1", "é", "a-", "a.b-", "a_b-", strings.Repeat("x", 63)}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var shelves []*gate.Shelf
		for _, server := range []string{"a", "a-a", "a.b", "a_b"} {
			names := make([]string, 6)
			for i := range names {
				for range 1 + random.IntN(2) {
					names[i] += parts[random.IntN(len(parts))]
				}
			}
			shelves = append(shelves, shelf(server, config.Server{}, names...))
		}
		catalog := gate.NewCatalog(shelves...)
		for _, entry := range catalog.Entries {
			if !legal.MatchString(entry.Alias) || catalog.Find(entry.Name) != entry || catalog.Find(entry.Alias) != entry {
				t.Fatalf("seed %d: %s of %s has the name %q and the alias %q", seed, entry.Tool.Name, entry.Tool.Server, entry.Name, entry.Alias)
			}
		}
	}
}

func TestAllowance(t *testing.T) {
	allowance := gate.Allowance{Budget: 7}
	for _, step := range []struct {
		name, arguments string
		want            gate.Verdict
	}{
		{"a", `{"x":1,"y":[2]}`, gate.Allowed},
		{"a", `{ "y":[2.0], "x":1 }`, gate.Repeated},
		{"b", `{"x":1,"y":[2]}`, gate.Allowed},
		{"a", `{"id":9007199254740992}`, gate.Allowed},
		{"a", `{"id":9007199254740993}`, gate.Allowed},
		{"a", `{broken`, gate.Allowed},
		{"a", `{broken`, gate.Repeated},
		{"c", `{}`, gate.OverBudget},
	} {
		equal(t, step.name+step.arguments, verdict(allowance.Spend(messages.Call{Name: step.name, Arguments: step.arguments})), step.want)
	}
}

func TestOutcome(t *testing.T) {
	for result, want := range map[string]messages.Outcome{
		`{"content":[{"type":"text","text":"a"},{"type":"resource","resource":{"text":"b"}}]}`: {Status: messages.Succeeded, Content: "a\nb"},
		`{"content":[],"structuredContent":{"id":12345678901234567890}}`:                       {Status: messages.Succeeded, Content: `{"id":12345678901234567890}`},
		`{"content":[{"type":"text","text":"no"}],"isError":true}`:                             {Status: messages.Failed, Content: "no"},
		`{"content":[{"type":"text","text":"` + strings.Repeat("é", 30) + `"}]}`: {
			Status: messages.Succeeded, Content: strings.Repeat("é", 25) + "\n[truncated: the result has 60 bytes and the limit is 51]",
		},
	} {
		equal(t, result, gate.Outcome(jsontext.Value(result), 51), want)
	}
}
