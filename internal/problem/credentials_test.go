package problem_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

func TestWithoutCredentials(t *testing.T) {
	for message, want := range map[string]string{
		`Get "https://reader:p%2Fw@git.example.com/a.git/info/refs?service=x": EOF`: `Get "https://git.example.com/a.git/info/refs": EOF`,
		"unable to access 'https://token@git.example.com:8443/a.git/': no route":    "unable to access 'https://git.example.com:8443/a.git/': no route",
		"https://reader:p@ss'w@git.example.com and http://a:b@other.example.com.":   "https://git.example.com and http://other.example.com.",
		"https://reader:p?w@git.example.com/a?key=a@b is down":                      "https://git.example.com/a is down",
		"https://git.example.com:8443/a.git?user=a@b&token=c: 503":                  "https://git.example.com:8443/a.git: 503",
		`parse "https://reader:pa/ss@git.example.com": invalid port ":pa" after`:    `parse "https://git.example.com": invalid port after`,
		`{\"url\":\"https://reader:pw@git.example.com\"}`:                           `{\"url\":\"https://git.example.com\"}`,
		"/repositories/https%3A%2F%2Freader%3Apw%40git.example.com failed":          "/repositories/https%3A%2F%2Fgit.example.com failed",
		"oci://reader:pw@registry.example.com:5000/web@sha256:abc":                  "oci://registry.example.com:5000/web@sha256:abc",
		"oci://registry.example.com:5000/web@sha256:abc":                            "oci://registry.example.com:5000/web@sha256:abc",
		"ssh://git@git.example.com/a.git, or git@git.example.com:a.git":             "ssh://git@git.example.com/a.git, or git@git.example.com:a.git",
		"is https://git.example.com/@team/a 100% there":                             "is https://git.example.com/@team/a 100% there",
	} {
		if got := problem.WithoutCredentials(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
