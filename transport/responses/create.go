package responses

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
	"github.com/vocerod/vocerod/upstream/model"
	"github.com/vocerod/vocerod/upstream/store"
)

const (
	maxBodyBytes = 24 << 20 // room for a few images
	storeTimeout = 10 * time.Second
)

// An exchange is one request on its way to its response.
type exchange struct {
	*API
	w       http.ResponseWriter
	caller  messages.Caller
	request *request
	model   *model.Configured
	tools   *toolset
	thread  *thread

	spent   []store.Approval
	journal *journal
	out     *output
}

func (a *API) create(w http.ResponseWriter, r *http.Request, caller messages.Caller) error {
	x := &exchange{API: a, w: w, caller: caller}
	if err := x.read(r); err != nil {
		return err
	}
	x.out = newOutput(w, x.request, x.tools, vault{a.Store, caller.Principal})
	err := x.run(r.Context())

	// What has happened is stored even if the client has gone.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), storeTimeout)
	defer cancel()
	if !x.out.begun {
		x.refundApprovals(ctx)
		if errors.Is(err, rules.ErrNoSuchChoice) {
			return &problem{rules.ErrNoSuchChoice, "tool_choice", "invalid_value"}
		}
		return err
	}
	if err == nil {
		if err = x.succeed(ctx); err == nil {
			return nil
		}
	}
	return x.fail(ctx, err)
}

// read checks all that can be checked before anything runs.
func (x *exchange) read(r *http.Request) error {
	body, err := web.ReadBody(x.w, r, maxBodyBytes)
	if err != nil {
		return err
	}
	if x.request, err = readRequest(body); err != nil {
		return err
	}
	x.request.Model = cmp.Or(x.request.Model, config.DefaultModel)
	if x.model = x.Models[x.request.Model]; x.model == nil {
		return noSuchModel(x.request.Model)
	}
	if option, reason := x.model.Unsupported(x.request.options(), len(x.request.Tools) > 0); option != "" {
		return unsupported(option, reason)
	}

	servers := maps.Collect(x.Tools.Settings())
	if x.tools, err = readTools(x.request, x.caller, servers); err != nil {
		return err
	}
	withheld, err := x.tools.addRequestHeaders(r.Header, servers)
	if err != nil {
		return err
	}
	if withheld != nil {
		x.w.Header().Set("X-Vocero-Withheld-Headers", strings.Join(withheld, ", "))
	}

	chain, err := x.readChain(r.Context())
	if err != nil {
		return err
	}
	x.thread = newThread(chain)
	return x.thread.addInput(x.request.Input, vault{x.Store, x.caller.Principal}.recall)
}

func (x *exchange) readChain(ctx context.Context) ([]store.Link, error) {
	const param = "previous_response_id"
	id := valueOf(x.request.PreviousResponseID)
	if id == "" {
		return nil, nil
	}
	chain, whole, err := x.Store.Chain(ctx, x.caller.Principal, id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, &problem{errNoResponse, param, "previous_response_not_found"}
	case err != nil:
		return nil, x.storeFault(ctx, err)
	case !whole && x.request.Truncation == "disabled":
		return nil, invalid(param, "ends a chain of more than %d responses or %d MiB; set truncation to auto", store.MaxChainLinks, store.MaxChainBytes>>20)
	}
	return chain, nil
}

// run takes the turn, and renders its outputs up to the last.
func (x *exchange) run(ctx context.Context) error {
	// A client that hangs up must not leave it in doubt whether they were spent.
	if err := x.spendApprovals(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	x.journal = x.newJournal()
	access := messages.Access{Caller: x.caller, Servers: x.tools.headers}
	visit, err := x.Directory.Transient(ctx, x.out.id, access, x.model, x.journal)
	if err != nil {
		return err
	}
	feed := conversation.NewFeed()
	visit.Listener = feed
	defer visit.Close()
	visit.Send(x.terms())
	for {
		outputs, err := feed.Next(ctx)
		if err != nil {
			x.spent = nil // the turn may have begun unseen
			return errHungUp
		}
		for _, output := range outputs {
			if last, err := x.out.render(output); last {
				return err
			}
		}
		if x.out.flush() != nil {
			return errHungUp
		}
	}
}

var errHungUp = messages.Faultf(messages.CodeInterrupted, "the client hung up")

func (x *exchange) newJournal() *journal {
	j := &journal{
		owner: x.caller.Principal, thread: x.thread, unfinished: x.out.opening,
		response: store.Response{ID: x.out.id, Previous: valueOf(x.request.PreviousResponseID), Input: x.request.Input},
	}
	if *x.request.Store {
		j.store = x.Store
	}
	if x.request.Truncation == "disabled" {
		j.seed(0)
	} else {
		j.seed(x.thread.anchor())
	}
	return j
}

func (x *exchange) terms() messages.Resume {
	r := x.request
	terms := messages.Resume{
		Stream: r.Stream, Decisions: slices.Collect(maps.Values(x.thread.decisions)),
		Options: r.options(), MaxToolCalls: *cmp.Or(r.MaxToolCalls, new(math.MaxInt)),
		Functions: x.tools.functions, Treat: x.tools.treat, MustChoose: x.tools.forced != nil,
	}
	terms.Options.ToolChoice = x.tools.choice
	var instructions []string
	if text := valueOf(r.Instructions); text != "" {
		instructions = append(instructions, text)
	}
	for _, message := range x.thread.history[:x.thread.preamble()] {
		instructions = append(instructions, message.Text)
	}
	terms.Instructions = strings.Join(instructions, "\n\n")
	for id, decision := range x.thread.decisions {
		if decision.Approve {
			x.out.approved[id] = true
		}
	}
	return terms
}

// succeed tells the client nothing that is not yet on disk.
func (x *exchange) succeed(ctx context.Context) error {
	if err := x.grantApprovals(ctx, x.out.waiting); err != nil {
		return x.storeFault(ctx, err)
	}
	status, body := x.out.complete()
	if err := x.journal.finish(ctx, body, true); err != nil {
		return x.storeFault(ctx, err)
	}
	x.out.send(status, body)
	return nil
}

// fail keeps a failed response if its client has the id, or if a call may have
// taken effect.
func (x *exchange) fail(ctx context.Context, cause error) error {
	fault := messages.AsFault(cause)
	body := x.out.abandon(fault)
	if x.request.Stream || x.out.acted {
		if err := x.journal.finish(ctx, body, false); err != nil {
			x.Log.Error().Ctx(ctx).Err(err).Msg("store_failed")
		}
	}
	if x.request.Stream {
		x.out.send("failed", body)
		return nil
	}
	if x.out.acted {
		forbidRetry(x.w)
		x.w.Header().Set("X-Vocero-Response", x.out.id)
	}
	return fault
}
