package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/vocerod/vocerod/messages"
)

const (
	putResponse = `INSERT INTO responses (id, owner, previous, used_at, link, body, input) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET link = excluded.link, body = excluded.body WHERE responses.link IS NOT NULL`
	eraseResponse   = `UPDATE responses SET link = NULL, body = NULL, input = NULL WHERE id = $1 AND owner = $2 AND link IS NOT NULL`
	touchResponse   = `UPDATE responses SET used_at = $2 WHERE id = $1 AND used_at < $2`
	expireResponses = `DELETE FROM responses WHERE id IN (` + selectExpired + `)`
	insertApproval  = `INSERT INTO approvals (digest, server, tool, expires_at) VALUES ($1, $2, $3, $4)`
	spendApproval   = `DELETE FROM approvals WHERE digest = $1 AND expires_at > $2 RETURNING server, tool, expires_at`
	expireApprovals = `DELETE FROM approvals WHERE expires_at <= $1`

	// A response is kept for those that follow it, so a chain expires from its end.
	selectExpired = `SELECT id FROM responses r WHERE used_at < $1
		AND NOT EXISTS (SELECT 1 FROM responses n WHERE n.previous = r.id AND n.previous <> '') LIMIT 500`
	selectChain = `WITH RECURSIVE chain (id, previous, link, depth, size) AS (
			SELECT id, previous, link, 1, length(link) FROM responses WHERE id = $1 AND owner = $2 AND link IS NOT NULL
			UNION ALL
			SELECT r.id, r.previous, r.link, depth + 1, size + coalesce(length(r.link), 0) FROM chain JOIN responses r ON r.id = chain.previous
			WHERE depth < $3 AND size < $4)
		SELECT id, previous, link FROM chain ORDER BY depth`
)

func digestOf(owner messages.Principal) []byte {
	sum := sha256.Sum256([]byte(owner.Key()))
	return sum[:]
}

func (s *sqlStore) PutResponse(owner messages.Principal, r Response, done func(error)) {
	link, err := s.sealer.sealJSON(r.ID, r.Link)
	row := []any{r.ID, digestOf(owner), r.Previous, time.Now().UnixMilli(), link, s.sealer.seal(r.ID, r.Body), s.sealer.seal(r.ID, r.Input)}
	if err != nil {
		done(err)
		return
	}
	s.writer.submit(&write{key: r.ID, statements: one(putResponse, row...), done: done})
}

func (s *sqlStore) FindResponse(ctx context.Context, owner messages.Principal, id string) (Response, error) {
	r := Response{ID: id}
	var body, input []byte
	err := s.row(ctx, []any{&r.Previous, &body, &input},
		`SELECT previous, body, input FROM responses WHERE id = $1 AND owner = $2 AND link IS NOT NULL`, id, digestOf(owner))
	if err != nil {
		return Response{}, err
	}
	if r.Body, err = s.sealer.open(id, body); err == nil {
		r.Input, err = s.sealer.open(id, input)
	}
	return r, err
}

func (s *sqlStore) Chain(ctx context.Context, owner messages.Principal, id string) (links []Link, whole bool, err error) {
	var previous string
	err = s.query(ctx, func(rows *sql.Rows) error {
		var at string
		var sealed []byte
		if err := rows.Scan(&at, &previous, &sealed); err != nil || sealed == nil {
			return err
		}
		links = append(links, Link{})
		if err := s.sealer.openJSON(at, sealed, &links[len(links)-1]); err != nil {
			return fmt.Errorf("read response %s: %w", at, err)
		}
		return nil
	}, selectChain, id, digestOf(owner), MaxChainLinks, MaxChainBytes)
	if err != nil || links == nil {
		return nil, false, cmp.Or(err, ErrNotFound)
	}
	s.writer.submit(&write{key: id, statements: one(touchResponse, id, time.Now().UnixMilli()), done: func(error) {}})
	slices.Reverse(links)
	return links, previous == "", nil
}

func (s *sqlStore) DeleteResponse(ctx context.Context, owner messages.Principal, id string) error {
	return orNotFound(s.writer.await(ctx, &write{key: id, statements: one(eraseResponse, id, digestOf(owner)), refusal: ErrNotFound, erases: true}))
}

func (s *sqlStore) ExpireResponses(ctx context.Context, t time.Time) error {
	// Waiting for this write also lets the touches ahead of it count.
	err := s.writer.await(ctx, &write{statements: one(expireApprovals, time.Now().UnixMilli())})
	for err == nil {
		// Erasing is dear, so look first. One batch at a time, so that turns get the store in between.
		var due []string
		if due, err = s.column[string](ctx, selectExpired, t.UnixMilli()); due == nil {
			break
		}
		err = s.writer.await(ctx, &write{statements: one(expireResponses, t.UnixMilli()), erases: true})
	}
	return err
}

func (s *sqlStore) Grant(ctx context.Context, approvals ...Approval) error {
	wr := &write{}
	for _, a := range approvals {
		wr.statements = append(wr.statements, one(insertApproval, a.Digest[:], a.Server, a.Tool, a.Expires.UnixMilli())...)
	}
	return s.writer.await(ctx, wr)
}

func (s *sqlStore) Spend(ctx context.Context, digest messages.Proof) (Approval, error) {
	var server, tool string
	var expires int64
	spend := statement{query: spendApproval, args: []any{digest[:], time.Now().UnixMilli()}, into: []any{&server, &tool, &expires}}
	if err := s.writer.await(ctx, &write{key: string(digest[:]), statements: []statement{spend}, refusal: ErrNotFound}); err != nil {
		return Approval{}, err
	}
	return Approval{digest, server, tool, time.UnixMilli(expires)}, nil
}

func (s *sqlStore) Seal(owner messages.Principal, plain []byte) []byte {
	return s.sealer.seal(string(digestOf(owner)), plain)
}

func (s *sqlStore) Unseal(owner messages.Principal, sealed []byte) ([]byte, error) {
	return s.sealer.open(string(digestOf(owner)), sealed)
}
