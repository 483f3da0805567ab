package endpoint

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"
	"unicode"
)

// authorize reads the token each time, so that a replaced one is picked up.
func (e endpoint) authorize(request *http.Request) error {
	if e.tokenFile == "" {
		return nil
	}
	text, err := readCredential("tokenFile", e.tokenFile)
	if err != nil {
		return err
	}
	token := strings.TrimSpace(text)
	if token == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return errors.New("its tokenFile is not one line of text; put only the token there")
	}
	request.Header.Set("Authorization", "Bearer "+token)
	return nil
}

func (f *File) transportFor(e endpoint) (*http.Transport, error) {
	var ca string
	var roots *x509.CertPool
	if e.caFile != "" {
		var err error
		if ca, err = readCredential("caFile", e.caFile); err != nil {
			return nil, err
		}
		if roots = x509.NewCertPool(); !roots.AppendCertsFromPEM([]byte(ca)) {
			return nil, errors.New("its caFile has no PEM certificate")
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if kept, found := f.transports[e.name]; found && kept.ca == ca {
		return kept.Transport, nil
	}
	// It has no Proxy: one that is set for Git must not get these requests and their tokens.
	fresh := &http.Transport{
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: requestTimeout, IdleConnTimeout: time.Minute,
		MaxIdleConnsPerHost: 8, MaxResponseHeaderBytes: 64 << 10,
	}
	f.transports[e.name] = transport{fresh, ca}
	return fresh, nil
}

// readCredential leaves the path out of its error, since someone may have written the token in its place.
func readCredential(field, path string) (string, error) {
	data, err := os.ReadFile(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("its %s cannot be read: %w", field, cause.Err)
	}
	return strings.TrimPrefix(string(data), "\ufeff"), err
}
