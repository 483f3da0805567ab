package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

func parse(t *testing.T, fields string) document.Document {
	t.Helper()
	if fields == "" {
		return nil
	}
	text, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	if err != nil {
		t.Fatal(err)
	}
	parsed, _ := document.FromJSON(text)
	return parsed
}

// liveOf takes managers as "name operation time: fields".
func liveOf(t *testing.T, fields string, managers ...string) manifest.Live {
	t.Helper()
	object := parse(t, fields)
	for _, manager := range managers {
		head, owned, _ := strings.Cut(manager, ": ")
		words := append(strings.Fields(head), "1")
		object.Append(map[string]any{"manager": words[0], "operation": words[1], "time": words[2], "fieldsV1": parse(t, owned)}, "metadata", "managedFields")
	}
	return manifest.NewLive(object)
}

func describe(fields []manifest.Field) string {
	var lines []string
	for _, field := range fields {
		lines = append(lines, fmt.Sprintf("%s %v>%v", field.Pointer, field.From, field.To))
	}
	return strings.Join(lines, "; ")
}

const (
	argoCD = "argocd-controller Update: "
	person = "kubectl-edit Update: "
	port80 = `'k:{"port":80,"protocol":"TCP"}'`
)

func TestEdits(t *testing.T) {
	for name, c := range map[string]struct {
		applied, live                 string
		managers                      []string
		target, normalized, predicted string
		want                          string
	}{
		"a changed value": {applied: "data: {a: x, b: y1}", live: "data: {a: z, b: y1}", managers: []string{argoCD + "'f:data': {'f:b': {}}", person + "'f:data': {'f:a': {}}"}, want: "/data/a x>z"},
		"the only value":  {applied: "data: {a: x}", live: "data: {a: z}", managers: []string{argoCD + "'f:data': {}", person + "'f:data': {'f:a': {}}"}, want: "/data/a x>z"},
		"a removed key":   {applied: "data: {a/b: x}", live: "data: {}", managers: []string{argoCD + "'f:data': {}"}, want: "/data/a~1b x><nil>"},
		"an added key":    {applied: "data: {a: x}", live: "data: {a: x, b: z}", managers: []string{person + "'f:data': {'f:b': {}}"}},
		"no managers":     {applied: "data: {a: x}", live: "data: {a: z}", want: "/data/a x>z"},
		"status":          {applied: "status: {a: x}", live: "status: {a: z}"},

		"a normalised quantity":  {applied: "cpu: 1000m", live: "cpu: '1'", managers: []string{argoCD + "'f:cpu': {}"}},
		"dropped empty values":   {applied: "a: false, b: [], c: {}, d: null, e: '', f: 0", live: "g: 1"},
		"a removed empty value":  {applied: "data: {a: ''}", live: "data: {}", target: "data: {a: ''}", predicted: "data: {a: ''}", want: "/data/a ><nil>"},
		"an ignored field":       {applied: "replicas: 1", live: "replicas: 3", managers: []string{person + "'f:replicas': {}"}, normalized: "a: b"},
		"ignored and removed":    {applied: "replicas: 1", live: "a: b", target: "replicas: 2", predicted: "a: b"},
		"dropped by the target":  {applied: "replicas: 1", live: "a: b", target: "a: b", predicted: "a: b", want: "/replicas 1><nil>"},
		"a replace by Argo CD":   {applied: "cpu: 1000m", live: "cpu: '1'", managers: []string{"argocd-application-controller Update: 'f:cpu': {}"}},
		"an edit in its UI":      {applied: "a: x, b: x", live: "a: z, b: x", managers: []string{argoCD + "'f:b': {}", "argocd Update: 'f:a': {}"}, want: "/a x>z"},
		"a webhook's extra item": {applied: "args: [a]", live: "args: [a, b]", managers: []string{argoCD + "'f:args': {}"}},
		"a longer list":          {applied: "args: [a]", live: "args: [a, b]", managers: []string{person + "'f:args': {}"}, want: "/args [a]>[a b]"},
		"an item's field":        {applied: "rules: [{a: x}]", live: "rules: [{a: z, b: 1}]", managers: []string{person + "'f:rules': {}"}, want: "/rules/0/a x>z"},
		"items in a new order": {
			applied: "ports: [{port: 80, name: a}]", live: "ports: [{port: 81, protocol: TCP}, {port: 80, protocol: TCP, name: b}]",
			managers: []string{person + "'f:ports': {" + port80 + ": {'f:name': {}}}"}, want: "/ports/1/name a>b",
		},
		"two items but for a default": {
			applied: "ports: [{port: 80, name: b}, {port: 80, protocol: UDP, name: a}]", live: "ports: [{port: 80, protocol: UDP, name: a}, {port: 80, protocol: TCP, name: b}]",
			managers: []string{argoCD + "'f:ports': {" + port80 + ": {'f:port': {}}}"},
		},
		"a removed item": {
			applied: "ports: [{port: 80}, {port: 81}]", live: "ports: [{port: 80, protocol: TCP}]",
			managers: []string{argoCD + "'f:ports': {" + port80 + ": {'f:port': {}}}"}, want: "/ports/1 map[port:81]><nil>",
		},
		"another finalizer": {applied: "finalizers: [a]", live: "finalizers: [b, a]", managers: []string{person + `'f:finalizers': {'v:"b"': {}}`}},
	} {
		compared := manifest.Resource{Desired: parse(t, c.target), Normalized: parse(t, c.normalized), Predicted: parse(t, c.predicted)}
		if got := describe(liveOf(t, c.live, c.managers...).Edits(parse(t, c.applied), compared)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyAnotherManagerTakesAFieldOver(t *testing.T) {
	live := liveOf(t, "edited: z, same: x, shared: x, defaulted: z, applied: z", argoCD+"'f:applied': {}, 'f:shared': {}", person+"'f:edited': {}, 'f:same': {}, 'f:shared': {}")
	if got := describe(live.TakenOver(parse(t, "edited: x, same: x, shared: x, defaulted: x, applied: x, added: x"), manifest.Resource{})); got != "/edited x>z; /same x>x" {
		t.Errorf("got %q", got)
	}
}

func TestLastAppliedCountsOnlyIfArgoCDWroteIt(t *testing.T) {
	const (
		object     = `metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"kind":"Service"}'}}`
		annotation = "'f:metadata': {'f:annotations': {'f:kubectl.kubernetes.io/last-applied-configuration': {}}}"
	)
	for name, c := range map[string]struct {
		managers []string
		want     bool
	}{
		"Argo CD":                            {[]string{argoCD + annotation, person + "'f:a': {}"}, true},
		"kubectl apply":                      {[]string{argoCD + "'f:a': {}", "kubectl-client-side-apply Update: " + annotation}, false},
		"kubectl apply --server-side, later": {[]string{argoCD + annotation, "kubectl Apply 2: 'f:a': {}"}, false},
		"and Argo CD after that":             {[]string{"argocd-controller Update 3: " + annotation, "kubectl Apply 2: 'f:a': {}"}, true},
		"after server-side apply":            {[]string{"argocd-controller Update 3: " + annotation, "argocd-controller Apply 2: 'f:a': {}"}, true},
		"from before server-side apply":      {[]string{argoCD + annotation, "argocd-controller Apply 2: 'f:a': {}"}, false},
	} {
		if got := liveOf(t, object, c.managers...).LastApplied() != nil; got != c.want {
			t.Errorf("%s: it counts: %t", name, got)
		}
	}
}

func TestOwnedIsWhatWasAppliedServerSide(t *testing.T) {
	live := liveOf(t, `apiVersion: v1, kind: Service, metadata: {name: web, uid: u, annotations: {other: x}},
		spec: {clusterIP: x, selector: {a: b}, ports: [{port: 81, protocol: TCP}, {port: 80, protocol: TCP, name: a, targetPort: 80}]}`,
		"argocd-controller Apply: 'f:metadata': {'f:annotations': {}}, 'f:spec': {'f:selector': {}, 'f:ports': {"+port80+": {'.': {}, 'f:name': {}}}}",
		person+"'f:metadata': {'f:annotations': {'f:other': {}}}")
	want := parse(t, "apiVersion: v1, kind: Service, metadata: {name: web, annotations: {}}, spec: {selector: {a: b}, ports: [{port: 80, protocol: TCP, name: a}]}")
	if got := live.Owned(); !document.Equal(got, want) {
		t.Errorf("got %s", got.JSON())
	}
	if got := liveOf(t, "a: b", person+"'f:a': {}").Owned(); got != nil {
		t.Errorf("without a write of Argo CD's, got %s", got.JSON())
	}
}

func TestDiffMasksASecret(t *testing.T) {
	fields := manifest.Diff(parse(t, "data: {a: x, b: x}, status: {a: 1}"), parse(t, "data: {a: z, c: z}"))
	if got := describe(manifest.Mask(manifest.Object{Kind: "ConfigMap"}, fields)); got != "/data/a x>z; /data/b x><nil>; /data/c <nil>>z" {
		t.Errorf("got %q", got)
	}
	if got := describe(manifest.Mask(manifest.Object{Kind: "Secret"}, fields)); strings.ContainsAny(got, "xz") || !strings.Contains(got, "/data/a") {
		t.Errorf("got %q", got)
	}
}

func TestRendersThatDifferOnlyByChance(t *testing.T) {
	render := func(objects string) manifest.Render {
		var r manifest.Render
		for object := range strings.SplitSeq(objects, ";") {
			r = append(r, parse(t, object))
		}
		return r
	}
	for name, c := range map[string]struct {
		first, again, other string
		want                bool
	}{
		"a random value":      {"a: r1, b: x", "a: r2, b: x", "a: r3, b: x", true},
		"and a real change":   {"a: r1, b: x", "a: r2, b: x", "a: r3, b: z", false},
		"a random name":       {"a: x; name: r1", "a: x; name: r2", "a: x; name: r3", true},
		"one more object":     {"a: r1", "a: r2", "a: r3; b: x", false},
		"the commit as a tag": {"tag: abc", "tag: ABC", "tag: def", false},
	} {
		if got := render(c.first).DiffersOnlyByChance(render(c.other), render(c.again)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
	if render("a: 1; b: 2").Digest() != render("b: 2; a: 1").Digest() {
		t.Error("the order of objects counts")
	}
	if render("metadata: {annotations: {helm.sh/hook: test}}").HasObjects() || !render("kind: Service").HasObjects() {
		t.Error("a hook counts as an object, or an object does not")
	}
}

func TestLiveObjectHasARenderThatKubernetesHasNormalised(t *testing.T) {
	live := liveOf(t, "claims: [{kind: Claim, size: 1Gi}], cpu: 1500m", "argocd-controller Apply: 'f:claims': {}, 'f:cpu': {}")
	for rendered, want := range map[string]bool{"claims: [{size: 1024Mi}], cpu: 1.5, empty: {}": true, "claims: [{size: 2Gi}]": false, "added: x": false} {
		if got := live.Has(parse(t, rendered), manifest.Resource{}); got != want {
			t.Errorf("%s: got %t", rendered, got)
		}
	}
}

func TestStatusOfADeployedApplicationIsNoApply(t *testing.T) {
	live := liveOf(t, "kind: Application", "argocd-controller Apply 1: 'f:spec': {}", "argocd-application-controller Update 2: 'f:status': {}")
	if live.AppliedAt != "1" {
		t.Errorf("it was applied at %s", live.AppliedAt)
	}
}
