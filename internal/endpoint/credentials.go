package endpoint

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

// addHeaders reads the endpoint's files each time, so that a replaced secret is picked up.
func (e endpoint) addHeaders(request *http.Request) error {
	for name, value := range e.headers {
		request.Header.Set(name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(e.headerFiles)) {
		value, err := readLine("file for the header "+name, e.headerFiles[name], blanks)
		if err != nil {
			return err
		}
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host) // net/http ignores the header.
	switch {
	case e.tokenFile != "":
		token, err := readLine("tokenFile", e.tokenFile, blanks)
		request.Header.Set("Authorization", "Bearer "+token)
		return err
	case e.passwordFile != "":
		password, err := readLine("passwordFile", e.passwordFile, lineEnds)
		request.SetBasicAuth(e.username, password)
		return err
	}
	return nil
}

// What is trimmed off a secret. A password may begin or end with a space, and a header's value cannot.
const (
	lineEnds = "\r\n"
	blanks   = lineEnds + " \t"
)

func readLine(field, path, trimmed string) (string, error) {
	text, err := readCredential(field, path)
	if err != nil {
		return "", err
	}
	if text = strings.Trim(text, trimmed); !isOneLine(text) {
		return "", fmt.Errorf("its %s is not one line of text; put only the secret there", field)
	}
	return text, nil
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
