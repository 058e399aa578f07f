package voice

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/e2e/wire"
)

func TestConfigPointsAtTheRelay(t *testing.T) {
	t.Parallel()
	const upstream = "wss://speech.example.com/v1/realtime"
	config := func(publicURL string) *harness.Response {
		return harness.Serve(t, fmt.Sprintf("speech: {url: %q, public_url: %q}", upstream+"?model=m", publicURL)).Do("GET /api/config", "")
	}
	const public = "wss://example.com/voice/v1/realtime"
	harness.Equal(t, "realtimeUrl", config(public).Is(200).JSON().Get("realtimeUrl").Str, public)
	harness.Equal(t, "the default", newLine(t, ga, nil).Do("GET /api/config", "").Is(200).JSON().Get("realtimeUrl").Str, "/v1/realtime")
	harness.Equal(t, "an empty one", config("").Is(200).JSON().Get("realtimeUrl").Str, "/v1/realtime")
	for _, bypass := range []string{upstream, "wss://SPEECH.example.com:443/v1/realtime", "wss://example.com/ws"} {
		config(bypass).Fails(503, "unavailable", "public_url")
	}
}

func TestTheHandshakeNeedsProof(t *testing.T) {
	t.Parallel()
	l := newLine(t, ga, nil)
	hers, bob := "?conversation_id="+l.alice.ID, l.Login(fake.Bob.Phone)
	for why, test := range map[string]struct {
		query   string
		headers []string
		status  int
	}{
		"no proof":           {hers, nil, 401},
		"nothing at all":     {"", nil, 401},
		"Bob's token":        {hers, []string{bob.Proof()}, 401},
		"Bob's cookie":       {hers, []string{"Cookie: " + bob.Cookie}, 401},
		"a wrong protocol":   {hers, []string{"Sec-WebSocket-Protocol: realtime, openai-insecure-api-key." + bob.Token}, 401},
		"an unknown id":      {"?conversation_id=nothing", []string{l.alice.Proof()}, 401},
		"a key for her call": {hers, []string{harness.Bearer(harness.AppKey)}, 401},
		"a viewer's key":     {"", []string{harness.Bearer(harness.ViewerKey)}, 403},
		"a foreign origin":   {hers, []string{l.alice.Proof(), "Origin: https://other.example.com"}, 403},
	} {
		harness.Equal(t, why, l.Handshake(test.query, test.headers...).Status, test.status)
	}
	harness.Equal(t, "upstream dials", l.speech.Dials(), 0)

	l.Dial(hers, l.alice.Proof())
	l.Dial(hers, "Cookie: "+l.alice.Cookie, "Origin: "+l.URL)
	browser := l.Dial(hers, "Sec-WebSocket-Protocol: realtime, openai-insecure-api-key."+l.alice.Token)
	harness.Equal(t, "subprotocol", browser.Header.Get("Sec-WebSocket-Protocol"), "realtime")
}

func TestAStockClientGetsANewConversation(t *testing.T) {
	t.Parallel()
	issuer := fake.NewIssuer(t)
	l := newLine(t, ga, nil, issuer.Config())
	for _, key := range []string{harness.AppKey, issuer.Token("carol", nil)} {
		l.caller, l.up = l.Dial("?model=gpt-realtime", harness.Bearer(key)), l.speech.Session()
		harness.Equal(t, "has an id", l.caller.Header.Get("X-Vocero-Conversation") != "", true)
		l.answer(l.ask("Hello"), "Hi.")
		l.heard("Hi.")
	}
}

func TestTheUpstreamSeesNoIDOrSecret(t *testing.T) {
	t.Parallel()
	l := newLine(t, ga, nil)
	l.caller = l.Dial("?conversation_id="+l.alice.ID, "Cookie: "+l.alice.Cookie, "Sec-WebSocket-Protocol: realtime, openai-insecure-api-key."+l.alice.Token)
	l.up = l.speech.Session()
	l.ask("private-question").Call("look", "{}").Done()
	l.answer(l.up.Asked(), "private-answer")

	handshake := l.up.Request
	harness.Equal(t, "the upstream's key", handshake.Header.Get("Authorization"), "Bearer "+fake.SpeechKey)
	harness.Equal(t, "the upstream's query", handshake.URL.RawQuery, "model=fake")
	secrets := []string{fake.Alice.Token, l.alice.Token, strings.TrimPrefix(l.alice.Cookie, "vocero_session=")}
	harness.Lacks(t, "what the upstream got", fmt.Sprint(handshake.Header, l.up.Received()), append(secrets, l.alice.ID)...)
}

func TestUnknownFramesPassUnchangedAndInOrder(t *testing.T) {
	each(t, map[string]string{"native": "", "markers": markers}, func(t *testing.T, config string) {
		l := call(t, ga, config)
		want := []string{
			`{ "z": 1.0, "type": "vendor.thing", "a": "\u00e9" }`,
			"binary \x00\xff",
			`{"type":"input_audio_buffer.append","audio":"` + strings.Repeat("AAAA", 1<<18) + `"}`,
			`{"type":"vendor.last"}`,
		}
		for _, way := range [][2]*wire.Socket{{l.caller.Socket, l.up.Socket}, {l.up.Socket, l.caller.Socket}} {
			from, to := way[0], way[1]
			from.Send(want[0])
			from.SendBinary(want[1])
			from.Send(want[2:]...)
			to.Until("vendor.last")
			events := to.Events()
			for i, e := range events[len(events)-len(want):] {
				harness.Equal(t, fmt.Sprint("frame ", i, " is unchanged"), e.Raw == want[i] && e.Binary == (i == 1), true)
			}
		}
	})
}

func TestBadFramesGetAnErrorAndTheCallGoesOn(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	for _, frame := range []string{
		`bad-frame`,
		`{"type":"input_audio_buffer.append","audio":"bad-frame`,
		`["bad-frame"]`,
		`{"no type":"bad-frame"}`,
		`{"type":"session.update","session":"bad-frame"}`,
	} {
		l.caller.Send(frame)
		l.fails("bad_request")
	}
	l.answer(l.ask("Hello"), "Hi.")
	harness.Lacks(t, "what the upstream got", l.up.Received(), "bad-frame")
}

func TestAFramePastTheLimitClosesWith1009(t *testing.T) {
	t.Parallel()
	l := call(t, ga, "speech: {ping_interval_s: 600}") // a pong would wait behind the frame
	l.caller.Send(`{"type":"input_audio_buffer.append","audio":"` + strings.Repeat("A", 16<<20) + `"}`)
	code, _ := l.caller.Closed()
	harness.Equal(t, "close code", code, 1009)
	l.up.Closed()
}

func TestHangingUpClosesTheUpstreamAndCancelsTheCall(t *testing.T) {
	t.Parallel()
	l, gate := slowCall(t, ga)
	l.ask("Book it").Call("book", "{}").Done()
	gate.Reached()
	l.caller.Drop()
	l.up.Closed()
	gate.Cancelled()
}

func TestASecondSocketReplacesTheFirst(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	l.answer(l.ask("One"), "First.")
	l.hasHistory("user: One", "assistant: First.")
	first, firstUp := l.caller, l.up
	l.dial()
	closedByName(t, first)
	firstUp.Closed()
	l.answer(l.ask("Two"), "Second.")
	l.upstreamHolds("user: One", "assistant: First.", "user: Two", "assistant: Second.")
}

func TestACallEndsByName(t *testing.T) {
	each(t, map[string]func(*testing.T) *line{
		"max_call_s": func(t *testing.T) *line {
			l := newLine(t, ga, nil, "limits: {max_call_s: 0.2}")
			l.caller = l.Handshake("?conversation_id="+l.alice.ID, l.alice.Proof())
			go l.caller.Read(nil)
			return l
		},
		"deletion": func(t *testing.T) *line {
			l := call(t, ga)
			l.alice.Do("DELETE /api/conversations/current", "").Is(204)
			return l
		},
		"shutdown": func(t *testing.T) *line {
			l := call(t, ga, "limits: {drain_timeout_s: 0.1}")
			l.Stop()
			return l
		},
	}, func(t *testing.T, end func(*testing.T) *line) { closedByName(t, end(t).caller) })
}

func TestALiveCallIsNotPassivated(t *testing.T) {
	t.Parallel()
	l := call(t, ga, "limits: {passivate_after_s: 0.01}")
	l.Login(fake.Bob.Phone).State()
	await.Until(t, "Bob to leave memory", func() bool { return l.Actors().Get("counts.conversation").Int() == 1 })
	l.ask("Look").Call("look", "{}").Done()
	l.answer(l.up.Asked(), "Here.")
}

func TestACallerWhoStopsReadingIsDroppedAndSlowsNobody(t *testing.T) {
	t.Parallel()
	l := call(t, ga)
	deaf, deafUp := l.Handshake("", harness.Bearer(harness.AppKey)), l.speech.Session()
	deaf.Say("Talk")
	speech := deafUp.Asked()
	flooded := make(chan struct{})
	go func() {
		defer close(flooded)
		audio := fmt.Sprintf(`{"type":"response.output_audio.delta","response_id":%q,"item_id":%q,"delta":"%s"}`, speech.ID, speech.ItemID, strings.Repeat("AAAA", 1<<14))
		deafUp.Send(slices.Repeat([]string{audio}, 2048)...)
	}()
	l.answer(l.ask("Hello"), "Hi.")
	await.Receive(t, "the flood to end", flooded)
	deafUp.Closed()
	l.answer(l.ask("Still there?"), "Yes.")
}

func TestADeadCallerIsFoundByPings(t *testing.T) {
	t.Parallel()
	l := newLine(t, ga, nil, "speech: {ping_interval_s: 0.1}")
	l.Handshake("", harness.Bearer(harness.AppKey)) // reads nothing, so answers no ping
	harness.Equal(t, "reason", l.AwaitLog("call_ended").Get("reason").Str, "ping_timeout")
}

func TestShortCallsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	l := newLine(t, ga, nil)
	goroutines := func() int {
		_, rest, _ := strings.Cut(l.Do("GET /metrics", "", harness.Bearer(harness.AdminKey)).Is(200).Body, "\ngo_goroutines ")
		var n int
		_, err := fmt.Sscan(rest, &n)
		harness.Equal(t, "error", err, nil)
		return n
	}
	const calls = 40
	before := goroutines()
	for i := range calls {
		l.caller, l.up = l.Dial("", harness.Bearer(harness.AppKey)), l.speech.Session()
		l.answer(l.ask("Hello"), "Hi.")
		if i%2 == 0 {
			l.caller.Close(1000)
		}
		l.caller.Drop()
	}
	await.Until(t, "the calls' actors and goroutines to end", func() bool {
		return l.Actors().Get("counts.speech").Int() == 0 && goroutines() < before+calls/4
	})
}
