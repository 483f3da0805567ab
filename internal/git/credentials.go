package git

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// The keys of Argo CD's repo-creds Secrets, and two for the trust that Argo CD keeps elsewhere.
const (
	keyURL        = "url"
	keyUsername   = "username"
	keyPassword   = "password"
	keyToken      = "bearerToken"
	keySSH        = "sshPrivateKey"
	keyClientCert = "tlsClientCertData"
	keyClientKey  = "tlsClientCertKey"
	keyInsecure   = "insecure"
	keyProxy      = "proxy"
	keyNoProxy    = "noProxy"
	keyGitHubApp  = "githubAppID"
	keyCA         = "ca.crt"
	keyKnownHosts = "ssh_known_hosts"
)

// credential is one mounted Secret.
type credential struct {
	folder string
	prefix address
	values map[string]string
}

// address is a URL in the form in which prefixes are compared.
type address struct {
	scheme, host string
	port         int
	// path begins with a slash, and is in the case in which it was written.
	path string
}

var defaultPorts = map[string]int{"http": 80, "https": 443, "ssh": 22}

func addressOf(e *transport.Endpoint) address {
	file, _, _ := strings.Cut(e.Path, "?")
	return address{e.Protocol, strings.ToLower(e.Host), cmp.Or(e.Port, defaultPorts[e.Protocol]), "/" + strings.TrimPrefix(file, "/")}
}

// stem is the path as Argo CD compares it: in lower case, and without .git at its end.
func (prefix address) stem() string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(prefix.path), "/"), ".git")
}

// covers is stricter than Argo CD in that it compares whole names, so that a prefix for one organisation does not reach
// another that begins alike. Only a prefix that ends with - or _ can end inside a name.
func (prefix address) covers(other address) bool {
	start, file := prefix.stem(), strings.ToLower(other.path)+"/"
	endsInsideName := strings.HasSuffix(prefix.path, "-") || strings.HasSuffix(prefix.path, "_")
	below := strings.HasPrefix(file, start+"/") || strings.HasPrefix(file, start+".git/") || endsInsideName && strings.HasPrefix(file, start)
	mayLeave := start != "" && slices.Contains(strings.Split(file, "/"), "..")
	return prefix.scheme == other.scheme && prefix.host == other.host && prefix.port == other.port && below && !mayLeave
}

// bareHost matches an SSH prefix that ends with its host, as in git@example.com.
var bareHost = regexp.MustCompile(`^[^/:@]+@[^/:]+:?$`)

// parseURL refuses what is not remote. Its error does not repeat the URL, which may have a password.
func parseURL(url string) (*transport.Endpoint, error) {
	if url = strings.TrimSpace(url); bareHost.MatchString(url) {
		url = "ssh://" + strings.TrimSuffix(url, ":")
	}
	endpoint, err := transport.NewEndpoint(url)
	if err != nil || defaultPorts[endpoint.Protocol] == 0 {
		return nil, errors.New("it is not an HTTPS, HTTP or SSH URL")
	}
	return endpoint, nil
}

// shown is a URL without its user, password and query.
func shown(url string) string {
	url, _ = problem.SplitCredentials(url)
	endpoint, err := parseURL(url)
	if err != nil {
		return "the repository"
	}
	endpoint.User, endpoint.Password = "", ""
	return endpoint.String()
}

// CheckCredentials reports what is wrong with a folder of credentials.
func CheckCredentials(dir string) error {
	_, err := loadCredentials(dir)
	return err
}

// loadCredentials reads the folder, and each folder in it, as one Secret. An empty one is a Secret that is optional and absent.
func loadCredentials(dir string) ([]credential, error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("read the Git credentials: %w", err)
	}
	folders := []string{dir}
	for _, entry := range entries {
		folder := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(folder); err == nil && info.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			folders = append(folders, folder)
		}
	}
	var credentials []credential
	for _, folder := range folders {
		c, err := loadCredential(folder)
		if err != nil {
			return nil, fmt.Errorf("the Git credential in %s: %w", folder, err)
		}
		if len(c.values) > 0 {
			credentials = append(credentials, c)
		}
	}
	return credentials, nil
}

func loadCredential(folder string) (credential, error) {
	c := credential{folder: folder, values: map[string]string{}}
	for _, key := range []string{
		keyURL, keyUsername, keyPassword, keyToken, keySSH, keyClientCert, keyClientKey, keyInsecure, keyProxy, keyNoProxy, keyGitHubApp, keyCA, keyKnownHosts,
	} {
		data, err := os.ReadFile(filepath.Join(folder, key))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return c, err
		}
		if value := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff")); value != "" {
			c.values[key] = value
		}
	}
	if len(c.values) == 0 {
		return c, nil
	}
	if c.values[keyURL] == "" {
		return c, errors.New("it has no url: add that key, with the prefix of the repositories that it is for")
	}
	endpoint, err := parseURL(c.values[keyURL])
	if err != nil {
		return c, fmt.Errorf("its url cannot be used: %w. Write one such as https://git.example.com/platform", err)
	}
	c.prefix = addressOf(endpoint)
	return c, nil
}

// credentialFor picks the longest prefix, and of two that differ only in case the one that is written like the address.
// The result has no values if there is none.
func credentialFor(credentials []credential, to address) credential {
	var best credential
	for _, c := range credentials {
		if !c.prefix.covers(to) {
			continue
		}
		longer := len(c.prefix.stem()) - len(best.prefix.stem())
		if best.values == nil || longer > 0 || longer == 0 && c.prefix.hasCaseOf(to) && !best.prefix.hasCaseOf(to) {
			best = c
		}
	}
	return best
}

func (prefix address) hasCaseOf(other address) bool {
	return strings.HasPrefix(other.path, prefix.path[:min(len(prefix.path), len(prefix.stem()))])
}
