package guard_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// kinds has the apiVersion and the kind of each short name that is not a kind of the core group. Those with a slash in front are cluster-scoped.
var kinds = map[string]string{
	"PVC": "v1 PersistentVolumeClaim", "PV": "/v1 PersistentVolume", "NS": "/v1 Namespace", "CRD": "/apiextensions.k8s.io/v1 CustomResourceDefinition",
	"Set": "apps/v1 StatefulSet", "Deployment": "apps/v1 Deployment", "Job": "batch/v1 Job", "App": "argoproj.io/v1alpha1 Application",
	"AppSet": "argoproj.io/v1alpha1 ApplicationSet", "Widget": "a.example/v1 Widget", "Moved": "b.example/v1 Widget", "Tenant": "/a.example/v1 Tenant",
}

// traits are what a manifest can have, as a path and a value.
var traits = map[string][]any{
	"force":     {"metadata annotations argocd.argoproj.io/sync-options", "Force=true"},
	"replace":   {"metadata annotations argocd.argoproj.io/sync-options", "Force=true,Replace=true"},
	"spared":    {"metadata annotations argocd.argoproj.io/sync-options", "Prune=false"},
	"undying":   {"metadata annotations argocd.argoproj.io/sync-options", "Delete=false"},
	"hook":      {"metadata annotations argocd.argoproj.io/hook", "PostSync"},
	"skip":      {"metadata annotations argocd.argoproj.io/hook", "Skip"},
	"helm":      {"metadata annotations helm.sh/hook", "test, pre-upgrade"},
	"test":      {"metadata annotations helm.sh/hook", "test"},
	"copy":      {"metadata annotations argocd.argoproj.io/tracking-id", "web:/Secret:elsewhere/a"},
	"tracked":   {"metadata annotations argocd.argoproj.io/tracking-id", "web:/Secret:shop/a"},
	"finalizer": {"metadata finalizers", []any{"resources-finalizer.argocd.argoproj.io/background"}},
	"elsewhere": {"metadata namespace", "elsewhere"},
	"immutable": {"immutable", true},
	"deleted":   {"spec persistentVolumeClaimRetentionPolicy whenDeleted", "Delete"},
	"scaled":    {"spec persistentVolumeClaimRetentionPolicy whenScaled", "Delete"},
	"bound":     {"spec volumeName", "a"},
	"retain":    {"spec persistentVolumeReclaimPolicy", "Retain"},
	"generates": {"status resources", []any{"one"}},
	"owned":     {"metadata ownerReferences", []any{map[string]any{"uid": "1"}}},
	"expires":   {"spec ttlSecondsAfterFinished", 0},
	"from1":     {"spec ordinals start", 1},
	"1":         {"spec replicas", 1}, "2": {"spec replicas", 2}, "huge": {"spec replicas", 1 << 31},
}

// manifestOf reads a word like "PVC", or "PVC:data,force" with a name and traits.
func manifestOf(word string) document.Document {
	parts := strings.Split(word, ",")
	short, name, _ := strings.Cut(parts[0], ":")
	version, kind, _ := strings.Cut(cmp.Or(kinds[short], "v1 "+short), " ")
	object := document.Document{"apiVersion": strings.TrimPrefix(version, "/"), "kind": kind, "metadata": map[string]any{"name": cmp.Or(name, "a")}}
	if version[0] != '/' {
		object.Set("shop", "metadata", "namespace")
	}
	switch short {
	case "Set":
		object.Set([]any{map[string]any{"metadata": map[string]any{"name": "data"}}}, "spec", "volumeClaimTemplates")
	case "CRD":
		object.Set(map[string]any{"group": "a.example", "names": map[string]any{"kind": "Widget"}}, "spec")
	}
	for _, trait := range parts[1:] {
		object.Set(traits[trait][1], strings.Fields(traits[trait][0].(string))...)
	}
	return object
}

func objectsOf(words string) (objects []manifest.Object) {
	for word := range strings.FieldsSeq(words) {
		objects = append(objects, manifest.ObjectOf(manifestOf(word)))
	}
	return objects
}

// at names inputs by the words of their render, or by "?" for one that is not to be had.
func at(words, options string) change.Inputs {
	return change.Inputs{
		Sources: []change.Source{{Revision: words}}, Destination: change.Destination{Namespace: "shop"}, Settings: change.Settings{Options: strings.Fields(options)},
	}
}

func render(inputs change.Inputs) (objects manifest.Render, _ error) {
	if inputs.Sources[0].Revision == "?" {
		return nil, errors.New("no render")
	}
	for word := range strings.FieldsSeq(inputs.Sources[0].Revision) {
		objects = append(objects, manifestOf(word))
	}
	return objects, nil
}

// children has the manifest and the live objects of each child Application that Argo CD shows.
var children = map[string][2]string{
	"db": {"App,finalizer", "PVC:data PVC:kept,undying CRD"}, "web": {"App,finalizer", "Deployment"}, "loose": {"App", "PVC:data"},
	"apps": {"App,finalizer", "App:db,finalizer"}, "loop": {"App,finalizer", "App:other,finalizer"}, "other": {"App,finalizer", "App:loop,finalizer"},
}

// cluster shows live objects as Argo CD does. A word like "Pod<Job" is one that another owns.
func cluster(live, desired string) guard.Cluster {
	var c guard.Cluster
	compared := map[manifest.Object]manifest.Resource{}
	for word := range strings.FieldsSeq(live) {
		word, owner, _ := strings.Cut(word, "<")
		m := manifestOf(word)
		object := manifest.ObjectOf(m)
		c.Tree = append(c.Tree, guard.Node{Object: object, Owners: objectsOf(owner)})
		if role := manifest.RoleOf(m); owner == "" && (role == manifest.Applied || role == manifest.Skipped) {
			compared[object] = manifest.Resource{Object: object, Live: m}
		}
	}
	for word := range strings.FieldsSeq(strings.Trim(desired, "?")) {
		m := manifestOf(word)
		r := compared[manifest.ObjectOf(m)]
		r.Object, r.Desired, r.Modified = manifest.ObjectOf(m), m, !document.Equal(m, r.Live)
		if _, isCompared := compared[r.Object]; manifest.RoleOf(m) == manifest.Applied && (isCompared || !strings.Contains(live, "hook")) {
			compared[r.Object] = r
		}
	}
	c.Resources = maps.Values(compared)
	c.Child = func(node guard.Node) (*guard.Child, error) {
		if child, isShown := children[node.Name]; isShown {
			return &guard.Child{Application: manifestOf(child[0]), Cluster: cluster(child[1], child[1])}, nil
		} else if node.Name == "down" {
			return nil, errors.New("no answer")
		}
		return nil, nil
	}
	return c
}

func holding(pattern rule.ObjectPattern, actions ...rule.Action) rule.ChangeGuard {
	return rule.ChangeGuard{Hold: []rule.GuardedObjects{{ObjectPattern: pattern, Actions: actions}}}
}

var onClaims = holding(rule.ObjectPattern{Kind: "PersistentVolumeClaim"}, rule.ActionDelete)

// scenario is a sync from baseline to next. live defaults to baseline, and desired to next.
type scenario struct {
	baseline, next, desired, live, options string
	noPruning                              bool
	want                                   string
}

func (c scenario) sync(g rule.ChangeGuard) (guard.Sync, guard.Cluster) {
	desired := cmp.Or(c.desired, c.next)
	return guard.Sync{
		Baseline: new(at(c.baseline, c.options)), Next: at(c.next, c.options), Desired: at(desired, c.options),
		Policy: &policy.Policy{Prune: !c.noPruning, Guards: []rule.ChangeGuard{g}},
	}, cluster(cmp.Or(c.live, c.baseline), desired)
}

// said is what the one guard would hold, with short kinds, or the error.
func said(verdict guard.Verdict, err error) string {
	_, text, _ := strings.Cut(verdict.Objection, "it would ")
	if err != nil {
		text = err.Error()
	}
	return strings.NewReplacer("PersistentVolumeClaim", "PVC", "CustomResourceDefinition", "CRD", "shop/", "").Replace(text)
}

func expect(t *testing.T, g rule.ChangeGuard, scenarios map[string]scenario) {
	t.Helper()
	for name, c := range scenarios {
		sync, live := c.sync(g)
		if got := said(sync.Judge(render, live)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEffects(t *testing.T) {
	expect(t, holding(rule.ObjectPattern{Name: "a"}), map[string]scenario{
		"each action":                  {baseline: "PVC CRD,1 Pod", next: "CRD,2 Pod Job", want: "delete PVC a, update CRD a, create Job a"},
		"a removal that is not pruned": {baseline: "PVC Pod", next: "Pod", noPruning: true, want: "delete PVC a"},
		"a leftover":                   {baseline: "Pod", next: "Pod", live: "PVC Pod", noPruning: true},
		"a leftover that is pruned":    {baseline: "Pod", next: "Pod", live: "PVC Pod", want: "delete PVC a"},
		"a leftover that is spared":    {baseline: "Pod", next: "Pod", live: "PVC,spared Job,skip Pod"},
		"a controller's copy":          {baseline: "Pod", next: "Pod", live: "Secret,copy Pod"},
		"a tracked leftover":           {baseline: "Pod", next: "Pod", live: "Secret,tracked Pod", want: "delete Secret a"},
		"what is held":                 {baseline: "PVC CRD,1", next: "PVC CRD,1", desired: "CRD,2"},
		"only what is held hides it":   {baseline: "PVC Pod", next: "Pod", desired: "PVC Pod", want: "delete PVC a"},
		"no baseline":                  {baseline: "?", next: "CRD,1 Pod,2", live: "CRD,1 Pod,1", want: "update Pod a"},
		"no baseline, and a split":     {baseline: "?", next: "CRD,1 Pod,1", desired: "CRD,1 Pod,2", live: "CRD,1 Pod,2", want: "update Pod a"},
		"a Secret's masked values":     {baseline: "Secret", next: "Secret", live: "Secret,1", want: "update Secret a"},
		"a Secret that stays":          {baseline: "Secret", next: "Secret"},
		"hooks that are gone":          {baseline: "Job,hook,1 Pod,hook Role,hook", next: "Job,hook,2 Pod,hook", live: " ", want: "update Job a"},
		"another group":                {baseline: "Widget", next: "Moved", want: "delete Widget a, create Widget a"},
		"another namespace":            {baseline: "PVC", next: "PVC,elsewhere", want: "delete PVC a, create PVC elsewhere/a"},
		"no render":                    {baseline: "Pod", next: "?", desired: "Pod", want: "no render"},
	})
}

func TestARenderChangeIsNotComparedWithItself(t *testing.T) {
	sync, live := scenario{baseline: "CRD,2", next: "CRD,2", live: "CRD,1 PVC", noPruning: true}.sync(holding(rule.ObjectPattern{Name: "a"}))
	sync.Next.Render = "republished"
	if got := said(sync.Judge(render, live)); got != "delete PVC a, update CRD a" {
		t.Errorf("got %q, want the update and the deletion", got)
	}
}

func TestEveryWayOfDeletingAClaim(t *testing.T) {
	const again, asHook = "delete PVC a (to create it again)", "delete PVC a (as a hook)"
	expect(t, onClaims, map[string]scenario{
		"an ordinary upgrade": {baseline: "PVC Set,1,deleted,scaled Job,helm Deployment", live: "PVC Set,1,deleted,scaled Job,helm Deployment Pod<Deployment", next: "PVC,2 Set,2,deleted,scaled Job,helm"},

		"a Namespace":                       {baseline: "NS:shop PVC", next: "PVC", want: "delete PVC a (with Namespace shop), delete all that is in Namespace shop"},
		"a Namespace that is spared":        {baseline: "NS:shop,spared PVC", next: "PVC"},
		"a Namespace, with no pruning":      {baseline: "NS:shop PVC", next: "PVC", noPruning: true},
		"a Namespace that is a hook":        {baseline: "NS,hook", next: "NS,hook", want: "delete all that is in Namespace a"},
		"a Namespace that is replaced":      {baseline: "NS", next: "NS,replace"},
		"a CRD":                             {baseline: "CRD Widget", next: "Widget", live: "CRD Widget PVC<Widget", want: "delete PVC a (with CRD a), delete all that belongs to CRD a"},
		"a CRD that Argo CD does not track": {baseline: "CRD Pod", next: "Pod", desired: "CRD"},
		"an owner":                          {baseline: "Widget", live: "Widget Pod<Widget PVC<Pod", want: "delete PVC a (with Widget a)"},
		"an owner that orphans":             {baseline: "Widget", live: "Widget PVC<Widget", options: "PrunePropagationPolicy=orphan"},
		"an owner that is replaced":         {baseline: "Widget", next: "Widget,replace", live: "Widget PVC<Widget", options: "PrunePropagationPolicy=orphan", want: "delete PVC a (with Widget a)"},
		"an owner's namesake":               {baseline: "Widget Widget,elsewhere", next: "Widget", live: "Widget Widget,elsewhere PVC<Widget"},
		"a cluster-scoped owner":            {baseline: "Tenant", want: "delete all that belongs to Tenant a"},
		"a StatefulSet that retains":        {baseline: "Set,scaled", live: "Set,scaled PVC:data-a-0<Set"},
		"a StatefulSet that deletes":        {baseline: "Set,deleted", live: "Set,deleted PVC:data-a-7<Set", want: "delete PVC data-a-0 (with StatefulSet a), delete PVC data-a-7 (with StatefulSet a)"},
		"a scale-down that retains":         {baseline: "Set,2,deleted", next: "Set,1,deleted"},
		"a scale-down that deletes":         {baseline: "Set,2", next: "Set,1,scaled", want: "delete PVC data-a-1 (by scaling down StatefulSet a)"},
		"a scale-down to the default":       {baseline: "Set,2,scaled", next: "Set,scaled", want: "delete PVC data-a-1 (by scaling down StatefulSet a)"},
		"other ordinals":                    {baseline: "Set,2,scaled", next: "Set,2,scaled,from1", want: "delete PVC data-a-0 (by scaling down StatefulSet a)"},
		"a vast StatefulSet that stays":     {baseline: "Set,huge,scaled", next: "Set,huge,scaled"},

		"a child":                     {baseline: "App:db,finalizer", want: "delete PVC data (with Application db)"},
		"a grandchild":                {baseline: "App:apps,finalizer", want: "delete PVC data (with Application apps)"},
		"a child with no claim":       {baseline: "App:web,finalizer"},
		"a child with no finalizer":   {baseline: "App:db"},
		"a child that is not shown":   {baseline: "App:far,finalizer", want: "delete all that belongs to Application far"},
		"a child that is not read":    {baseline: "App:down,finalizer", want: "no answer"},
		"children in a circle":        {baseline: "App:loop,finalizer", want: "delete all that belongs to Application loop"},
		"a set":                       {baseline: "AppSet", live: "AppSet App:db<AppSet App:loose<AppSet", want: "delete PVC data (with ApplicationSet a)"},
		"a set that hides its own":    {baseline: "AppSet", live: "AppSet,generates", want: "delete all that belongs to ApplicationSet a"},
		"Force and Replace":           {baseline: "PVC", next: "PVC,replace", noPruning: true, want: again},
		"both, and no change":         {baseline: "PVC,replace", next: "PVC,replace", want: again},
		"both, on the live claim":     {baseline: "PVC", next: "PVC", live: "PVC,replace", want: again},
		"both, and it is not applied": {baseline: "PVC,replace", next: "PVC,replace", options: "ApplyOutOfSyncOnly=true"},
		"both, applied in a split":    {baseline: "PVC,replace", next: "PVC,replace", desired: "PVC,replace Pod", options: "ApplyOutOfSyncOnly=true", want: again},
		"both, on a new claim":        {next: "PVC,replace"},
		"Force, and Replace for all":  {baseline: "PVC,force", next: "PVC,force", options: "Replace=true", want: again},
		"Force, and a change":         {baseline: "PVC,force,1", next: "PVC,force,2", want: again},
		"a new owner":                 {baseline: "PVC", next: "PVC,owned", want: "delete PVC a (by a new owner or expiry)"},
		"the same owner":              {baseline: "PVC,owned,1", next: "PVC,owned,2"},
		"an owner that expires":       {baseline: "Job", live: "Job PVC<Job", next: "Job,expires", want: "delete PVC a (with Job a)"},
		"Force, and no change":        {baseline: "PVC,force", next: "PVC,force"},

		"it becomes a hook":          {baseline: "PVC", next: "PVC,hook", noPruning: true, want: asHook},
		"it becomes a test":          {baseline: "PVC", next: "PVC,test", want: "delete PVC a"},
		"it is skipped":              {baseline: "PVC", next: "PVC,skip,replace"},
		"it is a hook of Helm's":     {baseline: "PVC,helm", next: "PVC,helm", want: asHook},
		"it is a new hook":           {next: "PVC,hook"},
		"it ceases to be a hook":     {baseline: "PVC,hook", next: "PVC"},
		"it ceases, and is replaced": {baseline: "PVC,hook", next: "PVC,replace", want: again},
		"its hook is dropped":        {baseline: "PVC,hook"},
	})
}

func TestAnImmutableSecretIsRecreatedUnlessItIsSeenToStay(t *testing.T) {
	const secret = "Secret,force,immutable"
	expect(t, holding(rule.ObjectPattern{Kind: "Secret"}, rule.ActionDelete), map[string]scenario{
		"desired": {baseline: secret, next: secret},
		"pinned":  {baseline: secret, next: secret, desired: secret + " Pod", want: "delete Secret a (to create it again)"},
	})
}

func TestWhatCannotBeSeenIsAssumedOnlyWhereItCanBe(t *testing.T) {
	for _, c := range []struct {
		pattern rule.ObjectPattern
		scenario
	}{
		{rule.ObjectPattern{Namespace: "other"}, scenario{baseline: "NS:shop"}},
		{rule.ObjectPattern{Kind: "{CustomResourceDefinition,ClusterRole}"}, scenario{baseline: "NS:shop"}},
		{rule.ObjectPattern{Kind: "Widget", Name: "x*"}, scenario{baseline: "NS:shop", want: "delete all that is in Namespace shop"}},
		{rule.ObjectPattern{Kind: "PersistentVolume"}, scenario{baseline: "NS:shop", want: "delete any PersistentVolume of Namespace shop"}},
		{rule.ObjectPattern{Kind: "PersistentVolume"}, scenario{baseline: "PVC,bound", want: "delete PersistentVolume a (with PVC a)"}},
		{rule.ObjectPattern{Kind: "PersistentVolume"}, scenario{baseline: "PVC,bound PV,retain", next: "PV,retain"}},
		{rule.ObjectPattern{Kind: "*Claim", Name: "data-a-99999"}, scenario{baseline: "Set,huge,scaled", next: "Set,scaled", want: "delete any PVC of StatefulSet a"}},
	} {
		sync, live := c.sync(holding(c.pattern, rule.ActionDelete))
		if got := said(sync.Judge(render, live)); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%v: got %q, want %q", c.pattern, got, c.want)
		}
	}
}

func TestMaxDeletions(t *testing.T) {
	expect(t, rule.ChangeGuard{MaxDeletions: new(1)}, map[string]scenario{
		"within":                  {baseline: "PVC"},
		"past it":                 {baseline: "PVC Job", want: "delete Job a, delete PVC a"},
		"a workload's own":        {baseline: "Deployment", live: "Deployment Pod:1<Deployment Pod:2<Deployment"},
		"hooks that run again":    {baseline: "Job:1,hook Job:2,hook", next: "Job:1,hook Job:2,hook"},
		"recreated objects":       {baseline: "Job PVC", next: "Job,replace PVC,replace", want: "delete Job a (to create it again), delete PVC a (to create it again)"},
		"a child's":               {baseline: "App:web,finalizer", want: "delete Application web, delete Deployment a (with Application web)"},
		"a Namespace's":           {baseline: "NS", want: "delete Namespace a, delete all that is in Namespace a"},
		"a CRD's":                 {baseline: "CRD", want: "delete CRD a, delete all that belongs to CRD a"},
		"a cluster-scoped object": {baseline: "Tenant"},
	})
}

func TestARollbackIsJudgedByItsDeletions(t *testing.T) {
	const worst = `no render; at worst, guard "" holds it, as it would delete PVC `
	for name, c := range map[string]struct {
		scenario
		fragile *[]manifest.Object
		defers  bool
	}{
		"an update":                 {scenario{baseline: "PVC,2 Pod", next: "PVC,1"}, nil, false},
		"a prune":                   {scenario{baseline: "PVC Pod", next: "Pod"}, nil, true},
		"a prune of what is unseen": {scenario{next: "Pod", desired: "PVC Pod"}, nil, true},
		"no pruning":                {scenario{baseline: "PVC Pod", next: "Pod", noPruning: true}, nil, false},
		"Force":                     {scenario{baseline: "PVC", next: "PVC,replace", want: "delete PVC a (to create it again)"}, nil, false},
		"no render, and no claim":   {scenario{baseline: "Pod", next: "?"}, nil, true},
		"no render":                 {scenario{baseline: "PVC", next: "?", want: worst + "a"}, nil, false},
		"no render, and a set":      {scenario{baseline: "Set", next: "?", want: worst + "data-a-0 (with StatefulSet a)"}, nil, false},
		"no render, none fragile":   {scenario{baseline: "PVC", next: "?"}, new(objectsOf("")), true},
		"no render, it was fragile": {scenario{baseline: "PVC", next: "?", want: worst + "a"}, new(objectsOf("PVC")), false},
		"no render, it is fragile":  {scenario{baseline: "PVC,force", next: "?", want: worst + "a"}, new(objectsOf("")), false},
	} {
		sync, live := c.sync(holding(rule.ObjectPattern{Kind: "PersistentVolumeClaim"}))
		sync.Purpose, sync.Fragile = guard.Rollback, c.fragile
		if verdict, err := sync.Judge(render, live); said(verdict, err) != c.want || err == nil && verdict.Objection == "" && verdict.DefersPruning != c.defers {
			t.Errorf("%s: got %+v, %v", name, verdict, err)
		}
	}
}

func TestARolloutNamesWhatItsRollbackCouldDelete(t *testing.T) {
	sync, live := scenario{baseline: "Pod PVC,force Secret,hook Set,scaled Job", next: "Pod Job,replace"}.sync(onClaims)
	if verdict, err := sync.Judge(render, live); err != nil || !slices.Equal(verdict.Fragile, objectsOf("Job PVC Secret Set")) {
		t.Errorf("got %v, %v", verdict.Fragile, err)
	}
}

func TestAPruneLeavesOutWhatTakesAGuardedObjectWithIt(t *testing.T) {
	sync, live := scenario{baseline: "?", next: "?", live: "Widget PVC<Widget PVC:b,spared Pod"}.sync(onClaims)
	sync.Purpose, sync.ToPrune = guard.Prune, objectsOf("Widget PVC:b PVC:unseen Pod")
	if verdict, err := sync.Judge(render, live); err != nil || !slices.Equal(verdict.Held, objectsOf("PVC:unseen Widget")) {
		t.Errorf("got %+v, %v", verdict, err)
	}
}

func TestAKeptObjectHoldsNoRollout(t *testing.T) {
	sync, live := scenario{baseline: "Pod,1", next: "Pod,2", live: "Pod,1 PVC"}.sync(onClaims)
	if sync.Kept = objectsOf("PVC"); said(sync.Judge(render, live)) != "" {
		t.Error("the rollout is held")
	}
}

func TestAnObjectionNamesEachGuardAndAFewObjects(t *testing.T) {
	var claims string
	for i := range 12 {
		claims += fmt.Sprintf("PVC:%x ", i)
	}
	sync, live := scenario{baseline: claims}.sync(rule.ChangeGuard{Meta: rule.Meta{Name: "few"}, MaxDeletions: new(11)})
	sync.Policy.Guards = append(sync.Policy.Guards, holding(rule.ObjectPattern{Name: "b"}), holding(rule.ObjectPattern{Name: "b"}, rule.ActionCreate))
	sync.Policy.Guards[1].Name = "data"
	verdict, _ := sync.Judge(render, live)
	if !strings.HasPrefix(verdict.Objection, `guard "few" has max_deletions 11, and it would delete PersistentVolumeClaim shop/0, `) ||
		!strings.HasSuffix(verdict.Objection, `shop/9 and 2 more; guard "data" holds it, as it would delete PersistentVolumeClaim shop/b`) {
		t.Errorf("got %q", verdict.Objection)
	}
}
