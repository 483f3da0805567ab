package dashboard

import (
	"crypto/subtle"
	"io"
	"net"
	"net/http"
	"regexp"
)

const (
	contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
	maxFormBytes  = 16 << 10
)

// lockedPage answers a request without the token. Its script asks again with the token, if the browser has that.
const lockedPage = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>argosync</title>
<link rel="icon" href="/static/icon.svg">
<link rel="stylesheet" href="/static/dashboard.css">
<script src="/static/dashboard.js" defer blocking="render"></script>
</head>
<body id="locked"><main class="inner"><p class="notice held">The token is missing, or is from an earlier run. Open the URL that 'argosync dashboard' has printed.
The pages need JavaScript, and the browser's local storage.</p></main></body>
</html>
`

// guard lets through only the user's own requests, which have the token in their URL or their Authorization header.
// It sets no cookie, since a browser would send that to every port of the host. Static files need no token.
func guard(address, token string, next http.Handler) http.Handler {
	_, port, _ := net.SplitHostPort(address) // It is a listener's.
	equal := func(given, want string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(want)) == 1 }

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
		hasToken := equal(r.URL.Query().Get("token"), token) || equal(r.Header.Get("Authorization"), "Bearer "+token)
		switch {
		case r.Host != address && r.Host != net.JoinHostPort("localhost", port):
			http.Error(w, "This is not the dashboard's address. Open the URL that 'argosync dashboard' has printed.", http.StatusForbidden)
		case site != "" && site != "same-origin" && site != "none", origin != "" && origin != "http://"+r.Host:
			http.Error(w, "The dashboard takes no request from another site. Paste the link into the address bar.", http.StatusForbidden)
		case hasToken, r.Method == http.MethodGet && staticFile.MatchString(r.URL.EscapedPath()):
			r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, lockedPage) // The tab has gone.
		}
	})
}

// staticFile is narrow, since any other path leads to a page that shows the user's name.
var staticFile = regexp.MustCompile(`^/static/\w+\.\w+$`)
