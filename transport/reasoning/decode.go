package reasoning

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

const (
	turnHeader = "X-Vocero-Turn"
	maxBody    = 1 << 20
	// turnBits keeps a turn number exact in any JSON parser.
	turnBits = 53
)

var errTurnHeader = messages.Faultf(messages.CodeBadRequest, "%s must be a whole number, from 1", turnHeader)

func ask(w http.ResponseWriter, r *http.Request, _ messages.Caller) (messages.Request, error) {
	turn, err := turnNumber(r)
	if err != nil {
		return nil, err
	}
	var body struct {
		Transcript string `json:"transcript"`
	}
	if err := web.ReadJSON(w, r, maxBody, &body); err != nil {
		return nil, err
	}
	if strings.TrimSpace(body.Transcript) == "" {
		return nil, messages.Faultf(messages.CodeBadRequest, "transcript is missing or blank")
	}
	input := []*messages.Message{{Author: messages.User, Text: body.Transcript}}
	return messages.Ask{Turn: turn, Input: input, Stream: web.WantsStream(r)}, nil
}

func decide(w http.ResponseWriter, r *http.Request, _ messages.Caller) (messages.Request, error) {
	var body struct {
		Approve *bool `json:"approve"`
	}
	if err := web.ReadJSON(w, r, maxBody, &body); err != nil {
		return nil, err
	}
	if body.Approve == nil {
		return nil, messages.Faultf(messages.CodeBadRequest, "approve must be true or false")
	}
	return messages.Decide{ID: r.PathValue("id"), Approve: *body.Approve, Stream: web.WantsStream(r)}, nil
}

func interrupt(_ http.ResponseWriter, r *http.Request, _ messages.Caller) (messages.Request, error) {
	if r.Header.Get(turnHeader) == "" {
		return messages.Interrupt{}, nil
	}
	turn, err := turnNumber(r)
	return messages.Interrupt{Turn: turn}, err
}

func just(request messages.Request) decoder {
	return func(http.ResponseWriter, *http.Request, messages.Caller) (messages.Request, error) {
		return request, nil
	}
}

func turnNumber(r *http.Request) (uint64, error) {
	turn, err := strconv.ParseUint(r.Header.Get(turnHeader), 10, turnBits)
	if err != nil || turn == 0 {
		return 0, errTurnHeader
	}
	return turn, nil
}
