package simulation_test

import (
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// syncRequest has the parts of an operation that the agent does not read back.
type syncRequest struct {
	prunes, createsNamespace bool
	// objects and manifests are those of a partial sync.
	objects   []manifest.Object
	manifests []string
	// begun is true once it has applied the claims, which one that fails has done too.
	begun bool
	// freed is true once a person has ended its stall.
	freed bool
}

// stall is what a sync waits for until a person frees it.
type stall string

const (
	hangingHook       stall = "a hook that hangs"
	degradedObject    stall = "an object that is Degraded"
	suspendedObject   stall = "an object that is Suspended"
	missingObject     stall = "an object that is Missing"
	nextRetry         stall = "its next retry"
	pruneConfirmation stall = "a confirmation to prune"
)

var (
	hookJob = manifest.Object{Group: "batch", Kind: "Job", Namespace: "web", Name: "migrate"}
	hookPod = manifest.Object{Kind: "Pod", Namespace: "web", Name: "migrate-1"}
)

// request starts an operation with the spec's options, which prunes.
func (c *argo) request(a *application, op observed.Operation) {
	op.Settings = a.settings
	c.submit(a, op, syncRequest{prunes: true, createsNamespace: slices.Contains(a.SyncOptions, change.CreateNamespace), objects: []manifest.Object{configMap}})
}

func (c *argo) submit(a *application, op observed.Operation, request syncRequest) {
	if c.onSubmit != nil {
		c.onSubmit(a, op)
	}
	op.Phase = observed.Requested
	if a.Operation, a.sync = &op, request; op.Full() {
		a.lastFull, a.outcome = op.Key, op.Phase
	}
	c.store(a)
}

// newest is an operation to the head of the repositories, with the spec's inline values.
func (c *argo) newest(a *application) observed.Operation {
	return observed.Operation{Key: document.Digest(c.version), Sources: c.inputsFor(a, c.resolve(a, c.head)).Sources}
}

// syncByHand deploys the newest of everything, as the button does.
func (c *argo) syncByHand(a *application) {
	c.syncAs(a, "syncs it in Argo CD", func(op *observed.Operation) { op.By = "a person" })
}

// syncAs starts someone else's operation, unless one runs.
func (c *argo) syncAs(a *application, text string, edit func(*observed.Operation)) {
	if !a.Operation.Active() {
		op := c.newest(a)
		edit(&op)
		c.say(byPerson, a.Name.Name, "%s", text)
		c.request(a, op)
	}
}

// stepAutoSync tries what was compared once, as auto-sync does without self-heal.
func (c *argo) stepAutoSync(a *application) {
	isDue := a.AutoSync && a.Compared && !a.Synced
	refusal := ""
	if isDue && c.empty[a.compared.chart] {
		refusal = "auto-sync will wipe out all resources"
	}
	if a.SyncError != refusal {
		a.SyncError = refusal
		c.store(a)
	}
	if !isDue || refusal != "" || a.Operation.Active() || !c.windowIsOpen(a, false) {
		return
	}
	if op := a.Operation; op == nil || op.Local || !op.LacksResult && !slices.Equal(op.Sources, a.Desired.Sources) {
		c.say(byArgoCD, a.Name.Name, "auto-sync starts a sync to %v", a.compared)
		c.reach("auto-sync")
		c.request(a, observed.Operation{Key: document.Digest(c.version), Automated: true, Sources: a.Desired.Sources})
	}
}

func (c *argo) windowIsOpen(a *application, manual bool) bool {
	return slices.Concat(c.windows, c.globalWindows).Covering(a.Name.Name, a.destination).Open(c.now, manual)
}

// targetOf is zero for a sync of local manifests.
func targetOf(op *observed.Operation) release {
	if op.Local {
		return release{}
	}
	return releaseOf(change.Inputs{Sources: op.Sources})
}

// stallOf returns what the running sync waits for, if anything.
func (c *argo) stallOf(a *application) stall {
	if op := a.Operation; op.Full() && op.Phase == observed.Running && !a.sync.freed {
		return c.stalls[targetOf(op).chart]
	}
	return ""
}

func (c *argo) stepOperation(a *application) {
	if !a.Operation.Active() {
		return
	}
	op := *a.Operation
	target, wasParked := targetOf(&op), op.Parked
	op.Parked = op.Phase != observed.Terminating && !c.windowIsOpen(a, !op.Automated)
	if op.Full() && !op.Parked && !a.sync.begun {
		a.sync.begun = true
		c.applyClaims(a, c.charts[target.chart])
	}
	switch {
	case op.Phase == observed.Requested:
		op.Phase, op.StartedAt = observed.Running, c.stamp()
	case op.Parked && wasParked:
		return
	case op.Parked:
		c.say(byArgoCD, a.Name.Name, "a sync window parks the sync")
	case op.Phase == observed.Terminating:
		c.fail(a, &op, "the hook failed")
	case op.DryRun:
		op.Phase, op.FinishedAt = observed.Succeeded, c.stamp()
	case op.Partial && a.hangsInParts:
		if !wasParked {
			return
		}
	case op.Partial:
		c.applyPart(a, &op, target)
	case c.stallOf(a) != "":
		if len(op.Results) > 0 && !wasParked {
			return
		}
		c.reportStall(a, &op)
	case c.broken[target.chart] || a.refusesChart == target.chart && !op.Local, c.hasFlaw(a, c.renderOf(target), failsToSync):
		c.fail(a, &op, "the hook failed")
	default:
		c.applyAll(a, &op, target)
	}
	a.Operation = &op
	c.store(a)
}

func (c *argo) fail(a *application, op *observed.Operation, message string) {
	if op.Full() {
		a.outcome = op.Phase
	}
	if op.Phase == observed.Terminating {
		c.say(byArgoCD, a.Name.Name, "the operation is terminated")
	} else {
		c.say(byArgoCD, a.Name.Name, "the operation fails: %s", message)
	}
	op.Phase, op.FinishedAt, op.Message, op.Unconfirmed = observed.Failed, c.stamp(), message, ""
}

func (c *argo) reportStall(a *application, op *observed.Operation) {
	c.say(byArgoCD, a.Name.Name, "the sync waits for %s", c.stallOf(a))
	op.Message, op.Results = "waiting for healthy state", []observed.Result{{Object: configMap, Applied: true, Running: true}}
	switch c.stallOf(a) {
	case hangingHook:
		op.Message, op.Results = "waiting for completion of a hook", []observed.Result{{Object: hookJob, Hook: true, Running: true}}
	case nextRetry:
		op.Message, op.FinishedAt, op.Results = "retrying", c.stamp(), []observed.Result{{Object: configMap, Failed: true, Message: "it is invalid"}}
	case missingObject:
		op.Results = []observed.Result{{Object: secret, Applied: true}, {Object: hookJob, Hook: true}, {Object: claim("old"), Pruned: true}}
	case pruneConfirmation:
		op.Unconfirmed, op.Results[0].Running = "ConfigMap old", false
	default:
	}
}

// treeOf has the health of each object.
func (c *argo) treeOf(a *application) []observed.ObjectHealth {
	tree := []observed.ObjectHealth{{Object: configMap, Status: a.health, Message: "its own word"}}
	switch c.stallOf(a) {
	case hangingHook, missingObject:
		since := a.Operation.StartedAt
		tree = append(tree, observed.ObjectHealth{Object: hookJob, Status: rule.Progressing, CreatedAt: since},
			observed.ObjectHealth{Object: hookPod, Status: rule.Degraded, Message: "it crashes", CreatedAt: since, Root: hookJob})
	case degradedObject:
		tree[0].Status = rule.Degraded
	case suspendedObject:
		tree[0].Status = rule.Suspended
	default:
	}
	return tree
}

// lacksNamespace fails an operation whose namespace is gone, unless that makes it again.
func (c *argo) lacksNamespace(a *application, op *observed.Operation) bool {
	makesIt := a.sync.createsNamespace || slices.ContainsFunc(a.sync.objects, func(o manifest.Object) bool { return o.Kind == "Namespace" })
	if a.live.namespace == record.NamespaceGone && makesIt {
		a.live.namespace = ""
		c.reach("a namespace is made again")
	}
	if a.live.namespace == "" {
		return false
	}
	op.Results = []observed.Result{{Object: configMap, Failed: true, NamespaceState: a.live.namespace, Message: "no namespace"}}
	c.fail(a, op, "no namespace")
	return true
}

func (c *argo) applyAll(a *application, op *observed.Operation, target release) {
	if c.lacksNamespace(a, op) {
		return
	}
	rendered := a.live.content
	if !op.Local {
		rendered = c.cachedRender(a, target)
	}
	op.Results, op.Unconfirmed = nil, ""
	leftOver := claimObjects(c.claims[a.Name.Name].outside(c.charts[rendered.chart]))
	if !c.empty[rendered.chart] {
		if a.live.objects() != rendered.objects() || a.live.isAbsent() {
			a.health = rule.Progressing
		}
		c.apply(a, *op, rendered)
		for _, object := range c.objectsOf(rendered.chart) {
			op.Results = append(op.Results, observed.Result{Object: object, Applied: true})
		}
	} else {
		c.noteContent(a, *op, rendered)
		leftOver = append(leftOver, a.live.existing()...)
	}
	a.ran = rendered
	for _, object := range leftOver {
		if op.Results = append(op.Results, observed.Result{Object: object, Pruned: a.sync.prunes, Left: !a.sync.prunes}); a.sync.prunes {
			c.prune(a, object)
		}
	}
	if a.live.isAbsent() {
		a.health = rule.Healthy
	}
	op.Phase, op.FinishedAt, a.outcome = observed.Succeeded, c.stamp(), observed.Succeeded
	if op.Local {
		return
	}
	c.say(byArgoCD, a.Name.Name, "the sync to %v succeeds", target)
	a.deployed = target
	entry := observed.HistoryEntry{Number: 1, Sources: op.Sources, Automated: op.Automated, StartedAt: op.StartedAt, FinishedAt: op.FinishedAt}
	if op.Automated {
		entry.By = op.By
	}
	if n := len(a.History); n > 0 {
		entry.Number, a.History = a.History[n-1].Number+1, []observed.HistoryEntry{a.History[n-1]}
	}
	a.History = append(a.History, entry)
}

func (c *argo) applyPart(a *application, op *observed.Operation, target release) {
	switch {
	case a.refusesParts:
		c.fail(a, op, "a webhook denies it")
		return
	case op.Purpose == record.Prune:
		for _, object := range a.sync.objects {
			c.prune(a, object)
		}
	case c.lacksNamespace(a, op):
		return
	default:
		c.applyObjects(a, *op, target)
		for _, object := range a.sync.objects {
			op.Results = append(op.Results, observed.Result{Object: object, Applied: true})
		}
	}
	c.say(byArgoCD, a.Name.Name, "the partial sync succeeds")
	op.Phase, op.FinishedAt = observed.Succeeded, c.stamp()
}

func (c *argo) applyObjects(a *application, op observed.Operation, target release) {
	was, next, has := a.live, a.live.content, func(object manifest.Object) bool { return slices.Contains(a.sync.objects, object) }
	for _, text := range a.sync.manifests {
		if applied, _ := document.FromJSON([]byte(text)); applied.Kind() == configMap.Kind {
			next = next.withConfigMap(applied)
		}
	}
	if !op.Local {
		rendered := c.cachedRender(a, target)
		if has(configMap) {
			next = next.withConfigMap(rendered.configMap())
		}
		if has(secret) {
			next.password = rendered.password
		}
	}
	c.apply(a, op, next)
	if !has(configMap) {
		a.live.edited, a.live.configMapDeleted = was.edited, was.configMapDeleted
	} else if a.health == rule.Missing {
		a.health = rule.Progressing
	}
	a.live.secretDeleted = was.secretDeleted && !has(secret)
	for name, isReplaced := range c.charts[a.deployed.chart] {
		if has(claim(name)) {
			c.claims[a.Name.Name][name] = isReplaced
		}
	}
}

func (c *argo) apply(a *application, op observed.Operation, applied content) {
	c.noteContent(a, op, applied)
	a.live.apply(applied)
	c.takeObjects(a)
}

func (c *argo) noteContent(a *application, op observed.Operation, applied content) {
	if c.onApply != nil {
		c.onApply(a, op, applied)
	}
}

// applyClaims deletes each claim that is forced, to create it again.
func (c *argo) applyClaims(a *application, rendered claimSet) {
	live := c.claims[a.Name.Name]
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if wasReplaced, exists := live[name]; exists && (rendered[name] || wasReplaced) {
			c.noteDeletion(a, claim(name), "replaces")
		}
		live[name] = rendered[name]
		a.live.writes++
	}
}

func (c *argo) prune(a *application, object manifest.Object) {
	if _, exists := c.claims[a.Name.Name][object.Name]; !exists && object.Kind == claim("").Kind {
		return
	}
	c.noteDeletion(a, object, "prunes")
	delete(c.claims[a.Name.Name], object.Name)
	a.live.delete(object)
}

func (c *argo) noteDeletion(a *application, object manifest.Object, verb string) {
	c.say(byArgoCD, a.Name.Name, "the sync %s %s", verb, object)
	if c.onDelete != nil {
		c.onDelete(a, object, verb == "prunes")
	}
}
