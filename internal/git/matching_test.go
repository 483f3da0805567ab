package git

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

// remoteWith mounts credentials, each in a folder of its name. It connects to nothing.
func remoteWith(t *testing.T, url string, credentials map[string]map[string]string) *remote {
	t.Helper()
	dir := t.TempDir()
	for name, keys := range credentials {
		if err := os.Mkdir(filepath.Join(dir, name), 0o700); err != nil {
			t.Fatal(err)
		}
		for key, value := range keys {
			if err := os.WriteFile(filepath.Join(dir, name, key), []byte(value), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	r, err := newRemote(url, dir)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestWhichRepositoriesACredentialCovers(t *testing.T) {
	for _, c := range []struct {
		prefix, url string
		want        bool
	}{
		{"https://git.example.com/Platform", "https://git.example.com/platform/web.git", true},
		{"https://git.example.com/platform", "HTTPS://Git.Example.com/PLATFORM/Web.git", true},
		{"https://git.example.com/platform/web.GIT", " https://git.example.com/platform/Web\n", true},
		{"git@git.example.com:Platform", "ssh://git@git.example.com/platform/web.git", true},
		{"https://git.example.com/platform/team-", "https://git.example.com/platform/team-a.git", true},
		{"https://git.example.com/platform", "https://git.example.com/platform-labs/web.git", false},
		{"https://git.example.com/platform", "https://git.example.com/other/../platform/web.git", false},
		{"https://git.example.com/platform", "https://git.example.com/platform/../other/web.git", false},
		{"https://git.example.com/team-/", "https://git.example.com/team-a/web.git", false},
		{"https://git.example.com", "https://git.example.com.example.org/web.git", false},
		{"https://git.example.com", "https://git.example.com:8443/web.git", false},
		{"https://git.example.com", "http://git.example.com/web.git", false},
	} {
		r := remoteWith(t, c.url, map[string]map[string]string{"a": {"url": c.prefix, "password": "a"}})
		if got := r.own.values != nil; got != c.want {
			t.Errorf("%s covers %s: %v, want %v", c.prefix, c.url, got, c.want)
		}
	}
}

func TestTheLongestPrefixWinsAndThenTheSameCase(t *testing.T) {
	credentials := map[string]map[string]string{}
	for name, prefix := range map[string]string{"host": "", "lower": "/team", "upper": "/Team", "web": "/TEAM/web"} {
		credentials[name] = map[string]string{"url": "https://git.example.com" + prefix, "password": name}
	}
	for file, want := range map[string]string{"/other/a": "host", "/team/a": "lower", "/Team/a": "upper", "/team/web.git": "web"} {
		if got := remoteWith(t, "https://git.example.com"+file, credentials).own.values["password"]; got != want {
			t.Errorf("%s gets %q, want %q", file, got, want)
		}
	}
}

func TestNoProxyExemptsHosts(t *testing.T) {
	const proxy = "http://proxy.example.com:3128"
	for _, c := range []struct {
		login, noProxy string
		isProxied      bool
	}{
		{"", "", true},
		{"", "other.example.com", true},
		{"reader:token@", "other.example.com", true},
		{"", "other.example.com,git.example.com", false},
		{"", ".example.com", false},
		{"", "*", false},
	} {
		r := remoteWith(t, "https://"+c.login+"git.example.com/web.git", map[string]map[string]string{"a": {"url": "https://git.example.com", "proxy": proxy, "noProxy": c.noProxy}})
		transport, err := r.own.transport()
		if err != nil {
			t.Fatal(err)
		}
		request, _ := http.NewRequest(http.MethodGet, "https://git.example.com/web.git", nil)
		if got, err := transport.Proxy(request); err != nil || (got != nil && got.String() == proxy) != c.isProxied {
			t.Errorf("%+v goes through %v, %v", c, got, err)
		}
	}
}
