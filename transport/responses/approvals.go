package responses

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/vocerod/vocerod/internal/auth"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

// Many requests can branch from one response, so the history cannot say whether
// an approval has been used. The store does: it is granted once and spent once.

var errApprovalVoid = &problem{
	messages.Faultf(messages.CodeApprovalVoid, "no such approval is waiting: it was answered, a later request passed it over, or it expired"),
	"input", string(messages.CodeApprovalVoid),
}

func (x *exchange) digest(call *messages.Call) messages.Proof {
	return auth.ProofOf(fmt.Sprintf("%s %q %s", x.caller.Principal.Key(), call.Approval.ID, call.Arguments))
}

func (x *exchange) grantApprovals(ctx context.Context, calls []messages.Call) error {
	var approvals []store.Approval
	for _, call := range calls {
		if call.Outcome.Status == messages.Awaiting {
			approvals = append(approvals, store.Approval{Digest: x.digest(&call), Server: call.Server, Tool: call.Tool, Expires: call.Approval.Expires})
		}
	}
	if approvals == nil {
		return nil
	}
	return x.Store.Grant(ctx, approvals...)
}

// spendApprovals takes every approval that the thread waits for, which voids
// those that the input leaves unanswered.
func (x *exchange) spendApprovals(ctx context.Context) error {
	// In a fixed order, so that of two equal requests one gets them all.
	for _, id := range slices.Sorted(maps.Keys(x.thread.approvals)) {
		call := x.thread.call(x.thread.approvals[id])
		decision, decided := x.thread.decisions[id]
		approval, err := x.Store.Spend(ctx, x.digest(call))
		switch {
		case errors.Is(err, store.ErrNotFound) && decided:
			return errApprovalVoid
		case errors.Is(err, store.ErrNotFound):
			continue
		case err != nil:
			return x.storeFault(ctx, err)
		}
		x.spent = append(x.spent, approval)
		call.Server, call.Tool = approval.Server, approval.Tool // whatever the input called it
		if decision.Approve && x.tools.headers[call.Server] == nil {
			return invalid("tools", "must refer to the server of the call that is approved")
		}
	}
	return nil
}

// refundApprovals is for a request that failed before it acted on any.
func (x *exchange) refundApprovals(ctx context.Context) {
	if x.spent == nil {
		return
	}
	if err := x.Store.Grant(ctx, x.spent...); err != nil {
		x.Log.Error().Ctx(ctx).Err(err).Msg("store_failed")
	}
}
