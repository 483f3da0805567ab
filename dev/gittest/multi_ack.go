package gittest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
)

// multiAckOffer has neither ofs-delta nor the capabilities of newer releases of Git.
const multiAckOffer = "multi_ack thin-pack side-band side-band-64k no-progress multi_ack_detailed no-done shallow allow-tip-sha1-in-want symref=HEAD:refs/heads/main"

var (
	firstRef     = regexp.MustCompile(`[0-9a-f]{4}([0-9a-f]{40} [^\x00\n]+)\x00[^\n]*\n`)
	asksMultiAck = regexp.MustCompile(`^[0-9a-f]{4}want [0-9a-f]{40}[^\n]* multi_ack(_detailed)?[ \n]`)
)

// RequireMultiAck makes a Handler refuse a client that does not ask for multi_ack, as Azure DevOps does.
// It speaks only version 0 of the protocol. Git itself still writes the acknowledgements and the packs.
func RequireMultiAck(git http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Git-Protocol")
		if r.Method == http.MethodGet {
			refs := httptest.NewRecorder()
			git.ServeHTTP(refs, r)
			w.Header().Set("Content-Type", refs.Header().Get("Content-Type"))
			w.WriteHeader(refs.Code)
			_, _ = w.Write(firstRef.ReplaceAllFunc(refs.Body.Bytes(), func(line []byte) []byte {
				payload := fmt.Sprintf("%s\x00 %s\n", firstRef.FindSubmatch(line)[1], multiAckOffer)
				return fmt.Appendf(nil, "%04x%s", len("0000")+len(payload), payload)
			}))
			return
		}
		request, err := io.ReadAll(r.Body)
		if err != nil || !asksMultiAck.Match(request) {
			http.Error(w, "TF401041: Clients must support multi-ack.", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(request))
		git.ServeHTTP(w, r)
	})
}
