package change_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// changeOf takes the sources before and after one change, separated by "=>".
func changeOf(t *testing.T, sources string) change.Change {
	t.Helper()
	before, after, _ := strings.Cut(sources, "=>")
	changes := change.Diff(inputsOf(t, before), inputsOf(t, after), rule.DefaultImageKeys)
	if len(changes) != 1 {
		t.Fatalf("%s has the changes %s", sources, describe(changes))
	}
	return changes[0]
}

func bump(source, from, to string) string {
	return source + ", revision: " + from + " => " + source + ", revision: " + to
}

func edit(from, to string) string {
	return chart + ", helm: {valuesObject: {" + from + "}} => " + chart + ", helm: {valuesObject: {" + to + "}}"
}

func TestAKeyIsTheSameForAllThatTakeAChange(t *testing.T) {
	const web, long = "repoURL: charts, chart: web", "v1.4.0-main.0123456789012345678901234567890123456789"
	alike := map[string][]string{
		"a chart":           {bump(web, "v1", "v3"), bump(web, "v2", "v3"), bump("repoURL: mirror, chart: web", "v1", "v3")},
		"another chart":     {bump("repoURL: charts, chart: db", "v1", "v3")},
		"a long version":    {bump(web, "v1", long+"a")},
		"the next long one": {bump(web, "v1", long+"b")},
		"a commit": {
			bump("repoURL: 'https://git/team/web.git', path: dev", "aaa", "abcdef0"),
			bump("repoURL: 'https://ann:hunter2@git/team/Web/', ref: values", "bbb", "abcdef0"),
			bump("repoURL: 'git@git:web.git', path: prod", "aaa", "abcdef0"),
		},
		"an image with that tag": {edit("image: {tag: aaa}", "image: {tag: abcdef0}"), edit("", "image: {tag: abcdef0}")},
		"another image":          {edit("image: {tag: aaa}", "image: {tag: bbb}")},
		"a value":                {edit("replicas: 1", "replicas: 2"), edit("replicas: 5, region: eu", "replicas: 9, region: eu")},
		"another value":          {edit("region: us", "region: eu")},
		"six values":             {edit("", "a: 1, b: 1, c: 1, d: 1, e: 1, f: 1")},
		"six that read the same": {edit("", "a: 1, b: 1, c: 1, d: 1, e: 1, g: 1")},
		"a path":                 {"repoURL: git, path: dev => repoURL: git, path: new/dev", "repoURL: git, path: prod => repoURL: git, path: new/prod"},
		"a repository":           {"repoURL: git, path: dev => repoURL: other, path: dev"},
	}
	names := map[change.Key]string{{}: "no change", change.Create(inputsOf(t, chart)).Key(): "a create", change.Render("id", nil).Key(): "a render"}
	for name, all := range alike {
		key := changeOf(t, all[0]).Key()
		if other, isTaken := names[key]; isTaken {
			t.Errorf("%s has the key of %s", name, other)
		}
		names[key] = name
		for _, sources := range all[1:] {
			if got := changeOf(t, sources).Key(); got != key {
				t.Errorf("%s has the key %+v, and %s has %+v", all[0], key, sources, got)
			}
		}
	}
	if len(names) != len(alike)+3 {
		t.Errorf("some changes share a key: %v", names)
	}
}

func TestAKeyHoldsNoCredential(t *testing.T) {
	for _, url := range []string{"https://ann:hunter2@git", "https://ann:hun/ter2@git/web.git", "https://git/web?token=hunter2", "oci://ann:hunter2@registry/web"} {
		key := changeOf(t, bump("repoURL: '"+url+"'", "aaa", "bbb")).Key()
		other := changeOf(t, bump("repoURL: '"+strings.Replace(url, "ter2", "ter3", 1)+"'", "aaa", "bbb")).Key()
		if text, _ := json.Marshal(key); key != other || strings.Contains(string(text), "hun") {
			t.Errorf("%s has the key %s, and with another password %+v", url, text, other)
		}
	}
}

// Records and histories keep these.
func TestAKeyNeverChanges(t *testing.T) {
	for sources, want := range map[string]string{
		bump("repoURL: charts, chart: web", "v1", "v2"):       `{"part":1,"origin":"web","revision":"v2"}`,
		edit("replicas: 1", "replicas: 2, image: {tag: v2}"):  `{"part":3,"origin":"app","edit":"c1fd7f61ac26b3b1ac4e"}`,
		"repoURL: git, path: dev => repoURL: git, path: prod": `{"part":0,"edit":"path"}`,
	} {
		if got, _ := json.Marshal(changeOf(t, sources).Key()); string(got) != want {
			t.Errorf("%s has the key %s, want %s", sources, got, want)
		}
	}
}

func TestChangesThatAreTakenAsOneKeepTheirCommit(t *testing.T) {
	commit, value := changeOf(t, bump("repoURL: git", "aaa", "bbb")).Key(), changeOf(t, edit("", "replicas: 2")).Key()
	if got := change.KeyOfAll([]change.Key{commit}); got != commit {
		t.Errorf("one change has the key %+v", got)
	}
	if got := change.KeyOfAll([]change.Key{value, commit}); got == commit || got.Part != change.Commit || got.Revision != "bbb" {
		t.Errorf("two changes have the key %+v", got)
	}
}
