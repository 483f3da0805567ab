package dashboard

import (
	"crypto/subtle"
	"net"
	"net/http"
)

const (
	contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
	maxFormBytes  = 16 << 10
)

// guard lets through only the user's own requests. The token moves into a cookie, so that a link can be shared without it.
func guard(address, token string, next http.Handler) http.Handler {
	_, port, _ := net.SplitHostPort(address) // It is a listener's.
	// Cookies do not tell ports apart, so their names must.
	cookieName := "argosync-" + port
	isToken := func(given string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1 }

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
		cookie, noCookie := r.Cookie(cookieName)
		switch inURL := isToken(r.URL.Query().Get("token")); {
		case r.Host != address && r.Host != net.JoinHostPort("localhost", port):
			http.Error(w, "This is not the dashboard's address. Open the URL that 'argosync dashboard' has printed.", http.StatusForbidden)
		case site != "" && site != "same-origin" && site != "none", origin != "" && origin != "http://"+r.Host:
			http.Error(w, "The dashboard takes no request from another site. Paste the link into the address bar.", http.StatusForbidden)
		case !inURL && (noCookie != nil || !isToken(cookie.Value)):
			http.Error(w, "The token is missing, or is from an earlier run. Open the URL that 'argosync dashboard' has printed.", http.StatusForbidden)
		default:
			if inURL {
				http.SetCookie(w, &http.Cookie{Name: cookieName, Value: token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
			}
			r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
			next.ServeHTTP(w, r)
		}
	})
}
