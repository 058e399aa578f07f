package operator

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/actors/tree"
)

// A Member is one node of a cluster.
type Member struct {
	Node   string            `json:"node"`
	State  string            `json:"state"` // up or unreachable
	Counts map[tree.Kind]int `json:"counts,omitempty"`
}

// Actors implements [Source]. The members that have more to show share each page.
func (c Clustered) Actors(ctx context.Context, q tree.Query) (Actors, error) {
	cursors, err := decodeCursors(q.Cursor, c.Cluster.Members())
	if err != nil {
		return Actors{}, err
	}
	share, room := q.Limit, q.Limit
	if q.View == tree.Running {
		share = max(1, q.Limit/max(1, len(cursors)))
	}
	replies := askAll[Actors](ctx, c.Cluster, memberTimeout, func(member string) any {
		part := tree.Query{View: q.View, Kind: q.Kind} // with no limit, for its counts alone
		if cursor, more := cursors[member]; more && (q.View != tree.Running || room >= share) {
			part.Limit, part.Cursor = share, cursor
			room -= share
			delete(cursors, member)
		}
		return part
	})

	page := Actors{Node: c.Node, Counts: map[tree.Kind]int{}, Actors: []tree.Actor{}}
	next := map[string]string{}
	for _, r := range replies {
		if errors.Is(r.err, directory.ErrUnreachable) {
			page.Members = append(page.Members, Member{Node: r.member, State: "unreachable"})
			continue
		} else if r.err != nil {
			return Actors{}, r.err
		}
		page.Members = append(page.Members, Member{r.member, "up", r.value.Counts})
		addCounts(page.Counts, r.value.Counts)
		for _, actor := range r.value.Actors {
			actor.Node = r.member
			page.Actors = append(page.Actors, actor)
		}
		if cursor, waiting := cursors[r.member]; waiting {
			next[r.member] = cursor
		} else if r.value.NextCursor != "" && len(r.value.Actors) > 0 {
			next[r.member] = r.value.NextCursor
		}
	}
	slices.SortStableFunc(page.Actors, order(q.View))
	page.Actors, page.NextCursor = page.Actors[:min(len(page.Actors), q.Limit)], encodeCursors(next)
	return page, nil
}

func order(view tree.View) func(a, b tree.Actor) int {
	return func(a, b tree.Actor) int {
		switch view {
		case tree.Busy:
			return cmp.Compare(b.StateMS, a.StateMS)
		case tree.Ended:
			return b.EndedAt.Compare(a.EndedAt)
		default:
			return cmp.Or(cmp.Compare(slices.Index(tree.Kinds, a.Kind), slices.Index(tree.Kinds, b.Kind)), cmp.Compare(a.AgeMS, b.AgeMS))
		}
	}
}

// decodeCursors returns the cursor of each member that has more to show.
func decodeCursors(text string, members []string) (map[string]string, error) {
	cursors := map[string]string{}
	if text == "" {
		for _, member := range members {
			cursors[member] = ""
		}
		return cursors, nil
	}
	if data, err := base64.RawURLEncoding.DecodeString(text); err != nil || json.Unmarshal(data, &cursors) != nil {
		return nil, tree.ErrCursor
	}
	return cursors, nil
}

func encodeCursors(cursors map[string]string) string {
	if len(cursors) == 0 {
		return ""
	}
	data, _ := json.Marshal(cursors) // strings always encode
	return base64.RawURLEncoding.EncodeToString(data)
}
