//go:build unix

package storage

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/e2e/postgres"
)

func newDatabase(t *testing.T, pg *postgres.Server) string {
	t.Helper()
	url, err := pg.NewDatabase(t.Context())
	must(t, err)
	return url
}

func storeAt(url string) string { return fmt.Sprintf("store: {url: %q}", url) }

// ask returns the one number that a statement gives.
func ask(t *testing.T, url, statement string) (n int) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	must(t, conn.QueryRow(t.Context(), statement).Scan(&n))
	return n
}

const countRows = `SELECT (SELECT count(*) FROM conversations) + (SELECT count(*) FROM journal) + (SELECT count(*) FROM responses)`

func TestOnPostgres(t *testing.T) {
	t.Parallel()
	pg := postgres.For(t)
	for name, test := range map[string]func(*testing.T, *postgres.Server){
		"everything survives kill -9":    everythingSurvivesAKill,
		"earlier stores move in":         earlierStoresMoveIn,
		"a move is all or nothing":       aMoveIsAllOrNothing,
		"retention":                      retention,
		"what it cannot hold is unknown": unstorableIDsAreUnknown,
		"a hung database":                aHungDatabase,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, pg)
		})
	}
}

func everythingSurvivesAKill(t *testing.T, pg *postgres.Server) {
	d := newDesk(t, secretKey).serve(storeAt(newDatabase(t, pg) + "&pool_max_conns=1")) // the least must do
	r := d.fill()
	d.Restart()
	d.goOn(r)
}

func earlierStoresMoveIn(t *testing.T, pg *postgres.Server) {
	eachFixture(t, func(t *testing.T, dir string, r receipts) {
		d := newDesk(t, secretKey, forever, storeAt(newDatabase(t, pg)))
		harness.Contains(t, "the report", d.store(0, []string{dataIn(dir)}, "move"), "4 conversations and 4 responses")
		d.serve().goOn(r)
	})
}

func aMoveIsAllOrNothing(t *testing.T, pg *postgres.Server) {
	url := newDatabase(t, pg)
	d := newDesk(t, secretKey).serve()
	c, config := d.Converse(harness.AppKey), []string{dataIn(d.DataDir), storeAt(url)}
	c.Say("Hello").Answers("Hello")
	harness.Contains(t, "the error", d.store(1, config, "move"), "in use")
	d.Stop()
	harness.Contains(t, "the error", d.store(1, append(config, secretKey+"-not"), "move"), "another secret_key")

	// Responses are copied after conversations.
	d.serve(storeAt(url)).respond(`"input":"First"`).Is(200)
	d.Stop()
	harness.Contains(t, "the error", d.store(1, config, "move"), "nothing was moved")
	harness.Equal(t, "rows", ask(t, url, countRows), 1)
	d.serve(config[0]).Resume(*c).HasHistory("user: Hello", "assistant: Hello")
}

func retention(t *testing.T, pg *postgres.Server) {
	url := newDatabase(t, pg)
	d := newDesk(t, secretKey, storeAt(url)).serve()
	old, recent := d.Converse(harness.AppKey), d.Converse(harness.AppKey)
	old.Say("Old").Answers("Old")
	oldChain := idOf(d.respond(`"input":"Two"`, after(idOf(d.respond(`"input":"One"`)))))
	d.Stop()
	for _, table := range []string{"conversations", "responses"} {
		ask(t, url, `UPDATE `+table+` SET used_at = used_at - 31 * 86400000::bigint WHERE id <> '`+recent.ID+`' RETURNING 1`)
	}

	d.serve("limits: {passivate_after_s: 0.1}") // which also makes it sweep often
	await.Until(t, "all but one row to expire", func() bool { return ask(t, url, countRows) == 1 })
	d.Resume(*old).Do(current, "").Is(401)
	d.response(oldChain).Is(404)
	d.Resume(*recent).Say("Here").Answers("Here")
}

func unstorableIDsAreUnknown(t *testing.T, pg *postgres.Server) {
	d := newDesk(t, secretKey).serve(storeAt(newDatabase(t, pg)))
	c := d.Converse(harness.AppKey)
	c.Do(current, "", "X-Vocero-Conversation: \xff").Is(401)
	d.respond(`"input":"Hello"`, `"previous_response_id":"resp_\u0000"`).Is(404)
	for _, id := range []string{"resp_%00", "resp_%ff"} {
		d.response(id).Is(404)
		d.Do("DELETE /v1/responses/"+id, "", harness.Bearer(harness.AppKey)).Is(404)
		d.Do("DELETE /api/operator/conversations/"+id, "", harness.Bearer(harness.AdminKey)).Is(404)
	}
	c.Say("a\x00b").Answers("a\x00b")
}
