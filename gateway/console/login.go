package console

import (
	"net/http"
	"strings"
	"time"
)

// cookieName differs between roots, because a browser does not tell a machine's ports apart.
func (s secret) cookieName() string { return "tcdispatch-" + s.sign("cookie")[:8] }

// formKey is what the forms of a logged-in browser must send back. It is empty if the browser is not logged in.
func (s secret) formKey(r *http.Request) string {
	if cookie, err := r.Cookie(s.cookieName()); err == nil && s.accepts(forSession, cookie.Value) {
		return s.sign("form", cookie.Value)
	}
	return ""
}

// guard lets in a bearer token, or a session whose changes carry the key that only our own pages hold.
func (c *Console) guard(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		s, err := readSecret(c.root)
		if err != nil {
			c.log.Error("nobody can log in to the console", "cause", err)
			return refuse(http.StatusServiceUnavailable, "the console cannot read its secret: see the client's log")
		}
		bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		switch key := s.formKey(r); {
		case s.accepts(forAPI, bearer):
		case key == "":
			w.Header().Set("WWW-Authenticate", "Bearer")
			if strings.HasPrefix(r.URL.Path, "/api/") {
				return refuse(http.StatusUnauthorized, "send the output of `tcdispatch console --token` as a bearer token")
			}
			return refuse(http.StatusUnauthorized, "Run `tcdispatch console` on the client's machine, and open the link that it prints.")
		case r.Method != http.MethodGet && r.Method != http.MethodHead && !same(key, r.PostFormValue("key")):
			return refuse(http.StatusForbidden, "That change did not come from a current page of this console: reload the page and try again. A script needs a bearer token.")
		}
		c.look()
		return next(w, r)
	}
}

func (c *Console) logIn(w http.ResponseWriter, r *http.Request) error {
	s, err := readSecret(c.root)
	if err != nil || !s.accepts(forLink, r.URL.Query().Get("token")) {
		return refuse(http.StatusUnauthorized, "This link has expired, or is not this console's. Run `tcdispatch console` for a new one.")
	}
	s.setCookie(w, r, s.issue(forSession, time.Now()), int(forSession.lasts.Seconds()))
	http.Redirect(w, r, "/", http.StatusSeeOther)
	return nil
}

func (c *Console) logOut(w http.ResponseWriter, r *http.Request) error {
	s, err := readSecret(c.root)
	if err == nil {
		s.setCookie(w, r, "", -1)
		http.Redirect(w, r, "/", http.StatusSeeOther)
	}
	return err
}

func (s secret) setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(), Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode,
	})
}
