package reasoning

import (
	"bytes"
	"encoding/json/jsontext"
	"net/http"

	"github.com/vocerod/vocerod/internal/auth"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

const maxLoginBody = 64 << 10

var (
	errNoLogin  = messages.Faultf(messages.CodeBadRequest, "auth.login is not configured, so the body must be empty or {}")
	errNotVouch = messages.Faultf(messages.CodeForbidden, "only a service-account or admin key may log a caller in")
)

func (a *API) create(w http.ResponseWriter, r *http.Request) error {
	var requester *messages.Caller
	if bearer := web.Bearer(r); bearer != "" || !a.PublicLogin {
		caller, err := a.Guard.Caller(r, bearer, messages.MayConverse)
		if err != nil {
			return err
		}
		requester = &caller
	}
	caller, err := a.identify(w, r, requester)
	if err != nil {
		return err
	}

	cookie, body := a.cookie(r), object{}
	proofs := []messages.Proof{auth.ProofOf(cookie.Value)}
	if requester != nil {
		token := auth.NewToken().Reveal()
		body["token"], proofs = token, append(proofs, auth.ProofOf(token))
	}
	if body["conversationId"], err = a.Directory.Create(r.Context(), caller, proofs...); err != nil {
		return err
	}
	http.SetCookie(w, cookie)
	web.WriteJSON(w, http.StatusOK, body)
	return nil
}

// identify returns whose conversation it will be: the requester's own, or that
// of whoever the login backend finds in the body.
func (a *API) identify(w http.ResponseWriter, r *http.Request, requester *messages.Caller) (messages.Caller, error) {
	body, err := web.ReadBody(w, r, maxLoginBody)
	var fields map[string]jsontext.Value
	if err == nil && len(bytes.TrimSpace(body)) > 0 {
		err = web.DecodeJSON(body, &fields)
	}
	switch {
	case err != nil:
	case len(fields) == 0 && requester == nil:
		err = auth.ErrNoBearer
	case len(fields) == 0:
		return *requester, nil
	case a.Login == nil:
		err = errNoLogin
	case requester != nil && requester.May(messages.MayVouch):
		return a.Login.Login(r.Context(), body, requester)
	case !a.PublicLogin:
		err = errNotVouch
	default:
		if err = a.Guard.LimitAddress(r); err == nil {
			return a.Login.Login(r.Context(), body, nil)
		}
	}
	return messages.Caller{}, err
}

// cookie keeps a browser's cookie, so that its other tabs go on working, but
// only if this server issued it.
func (a *API) cookie(r *http.Request) *http.Cookie {
	cookie := &http.Cookie{
		Name: web.CookieName, Path: "/",
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: !a.Loopback || !web.IsLoopback(r.Host),
	}
	if sent, err := r.Cookie(web.CookieName); err == nil && a.Cookies.Issued(sent.Value) {
		cookie.Value = sent.Value
	} else {
		cookie.Value = a.Cookies.Issue().Reveal()
	}
	return cookie
}
