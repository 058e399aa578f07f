package fake

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

// A User is an account at the login backend.
type User struct {
	Phone, ID, Name, Token string
	Refusal                int // if set, the status that a login gets
}

// Every login backend knows these two.
var (
	Alice = User{Phone: "+56000000001", ID: "alice", Name: "Alice", Token: "session-token-a11ce"}
	Bob   = User{Phone: "+56000000002", ID: "bob", Name: "Bob", Token: "session-token-b0b"}
)

// LoginKey is the X-Key header that a [Login] backend demands.
const LoginKey = "key-of-the-login-backend"

// Login is a backend that trades a phone number for a session token.
type Login struct {
	URL      string
	server   *httptest.Server
	requests record[LoginRequest]
}

// A LoginRequest is what the backend was sent.
type LoginRequest struct {
	Body   string
	Header http.Header
}

// NewLogin starts a backend that knows Alice, Bob and others, and answers 401 for anyone else.
func NewLogin(t testing.TB, others ...User) *Login {
	l, users := new(Login), append([]User{Alice, Bob}, others...)
	l.server = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a cut body names nobody
		l.requests.add(LoginRequest{string(body), r.Header})
		i := slices.IndexFunc(users, func(u User) bool { return u.Phone == gjson.GetBytes(body, "phoneNumber").Str })
		switch {
		case i < 0 || r.Header.Get("X-Key") != LoginKey:
			w.WriteHeader(http.StatusUnauthorized)
		case users[i].Refusal != 0:
			w.WriteHeader(users[i].Refusal)
		default:
			writeJSON(w, http.StatusOK, object{"sessionToken": users[i].Token, "user": object{"id": users[i].ID, "name": users[i].Name}})
		}
	}))
	l.URL = l.server.URL + "/login"
	return l
}

// Config makes this the login backend.
func (l *Login) Config() string {
	return fmt.Sprintf("auth: {login: {url: %q, headers: {X-Key: %s}}}", l.URL, LoginKey)
}

// Requests returns the requests so far.
func (l *Login) Requests() []LoginRequest { return l.requests.all() }

// DropConnections cuts every open connection.
func (l *Login) DropConnections() { l.server.CloseClientConnections() }
