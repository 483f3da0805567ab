package manifest_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
)

func TestAdditions(t *testing.T) {
	const (
		extraKey   = "'f:data': {'f:b': {}}"
		port81     = `'k:{"port":81,"protocol":"TCP"}'`
		twoPorts   = "spec: {ports: [{port: 81, protocol: TCP}, {port: 80, protocol: TCP, name: web}]}"
		deployed80 = argoCD + "'f:spec': {'f:ports': {" + port80 + ": {'.': {}, 'f:port': {}, 'f:protocol': {}}}}"
		restarted  = "kubectl.kubernetes.io/restartedAt"
	)
	for name, c := range map[string]struct {
		applied, live, normalized string
		managers                  []string
		modified                  bool
		want                      string
	}{
		"a key":                 {applied: "data: {a: x}", live: "data: {a: x, b: z}", managers: []string{person + extraKey}, want: "/data/b <nil>>z"},
		"an edited key":         {applied: "data: {b: x}", live: "data: {b: z}", managers: []string{person + extraKey}},
		"a controller's key":    {applied: "data: {a: x}", live: "data: {a: x, b: z}", managers: []string{"operator Update: " + extraKey}},
		"a webhook's key":       {applied: "data: {a: x}", live: "data: {a: x, b: z, c: z}", managers: []string{person + "'f:data': {'f:a': {}}"}},
		"an ignored key":        {applied: "data: {a: x}", live: "data: {a: x, b: z}", normalized: "data: {a: x}", managers: []string{person + extraKey}},
		"an ignored manager's":  {applied: "data: {a: x}", live: "data: {a: x, b: z}", managers: []string{"kubectl-patch Update: " + extraKey}},
		"a server-side apply":   {applied: "kind: A", live: "data: {b: ''}", managers: []string{"kubectl Apply: " + extraKey}, want: "/data/b <nil>>"},
		"a value that is false": {applied: "kind: A", live: "spec: {mount: false}", managers: []string{person + "'f:spec': {'f:mount': {}}"}, want: "/spec/mount <nil>>false"},
		"a default":             {applied: "kind: A", live: "spec: {revisionHistoryLimit: 10}", managers: []string{person + "'f:spec': {'f:revisionHistoryLimit': {}}"}},
		"a changed default": {
			applied: "kind: A", live: "spec: {revisionHistoryLimit: 2}", managers: []string{person + "'f:spec': {'f:revisionHistoryLimit': {}}"}, want: "/spec/revisionHistoryLimit <nil>>2",
		},
		"a restart": {
			applied: "kind: A", live: "spec: {metadata: {annotations: {" + restarted + ": now}}}",
			managers: []string{"kubectl-rollout Update: 'f:spec': {'f:metadata': {'f:annotations': {'.': {}, 'f:" + restarted + "': {}}}}"},
		},
		"a controller's key in a map that a person has emptied": {
			applied: "kind: A", live: "data: {b: z}", managers: []string{person + "'f:data': {}", "operator Update: " + extraKey},
		},
		"a list item, and a field of another": {
			applied: "spec: {ports: [{port: 80}]}", live: twoPorts,
			managers: []string{deployed80, person + "'f:spec': {'f:ports': {" + port80 + ": {'f:name': {}}, " + port81 + ": {'.': {}, 'f:port': {}}}}"},
			want:     "/spec/ports/0 <nil>>map[port:81 protocol:TCP]; /spec/ports/1/name <nil>>web",
		},
		"a whole list": {applied: "kind: A", live: "spec: {args: [a]}", managers: []string{person + "'f:spec': {'f:args': {}}"}, want: "/spec/args <nil>>[a]"},
		"a key of a map that is one value": {
			applied: "spec: {selector: {a: x}}", live: "spec: {selector: {a: x, b: z}}", managers: []string{person + "'f:spec': {'f:selector': {}}"}, want: "/spec/selector/b <nil>>z",
		},
		"a field in a list that is one value": {
			applied: "spec: {rules: [{a: x}]}", live: "spec: {rules: [{a: x, b: z}]}", managers: []string{person + "'f:spec': {'f:rules': {}}"}, modified: true, want: "/spec/rules/0/b <nil>>z",
		},
		"a default in such a list": {applied: "spec: {rules: [{a: x}]}", live: "spec: {rules: [{a: x, b: z}]}", managers: []string{person + "'f:spec': {'f:rules': {}}"}},
		"a client-side apply, which has made the object with its defaults": {
			applied: "kind: A", live: `data: {b: z, c: z}, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"data":{"b":"z"}}'}}`,
			managers: []string{"kubectl-client-side-apply Update: 'f:data': {'f:b': {}, 'f:c': {}}"}, want: "/data/b <nil>>z",
		},
		"the defaults of an object that a person has created": {applied: "kind: A", live: "data: {b: z}", managers: []string{"kubectl-create Update: " + extraKey}},
		"those of one that was replaced by force": {
			applied: "kind: A", live: "data: {b: z}, metadata: {creationTimestamp: '1'}", managers: []string{"kubectl-replace Update: " + extraKey},
		},
		"a sync that a person has asked of a deployed Application": {
			applied: "kind: Application", live: "kind: Application, operation: {a: x}", managers: []string{"argocd-server Update: 'f:operation': {'f:a': {}}"},
		},
	} {
		compared := manifest.Resource{Normalized: parse(t, c.normalized), Modified: c.modified}
		if got := describe(liveOf(t, c.live, c.managers...).Additions(parse(t, c.applied), compared, []string{"kubectl-patch"})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestScalingIsNoAddition(t *testing.T) {
	live := liveOf(t, "spec: {replicas: 3}", "kubectl Update: 'f:spec': {'f:replicas': {}}")
	live.Objects("metadata", "managedFields")[0]["subresource"] = "scale"
	if got := live.Additions(parse(t, "kind: Deployment"), manifest.Resource{}, nil); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}
