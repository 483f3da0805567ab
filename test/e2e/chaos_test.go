package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// chaosSeeds lists the seeds to run, with spaces. `make chaos` sets it.
const chaosSeeds = "ARGOSYNC_CHAOS_SEEDS"

const (
	chaosRounds = 4
	// chaosTimeout leaves room for a sound sync on a busy machine, with an outage in the middle.
	chaosTimeout = 40 * time.Second
)

// residents are the Applications that never leave, one in each wave.
var residents = []string{"dev", "staging", "prod1"}

// chaos is a fleet with held values, and what has been done to it.
type chaos struct {
	*stack
	random *rand.Rand
	// sound and hung list the charts that were published, by whether their hook ends.
	sound, hung []string
	commits     int
	// departed lists the Applications that the set no longer generates.
	departed []string
}

// Each round bumps the chart, and does every kind of harm in a random order while that rolls out.
// That includes a cluster that joins, in each wave in turn, and leaves in the next round.
func TestChaos(t *testing.T) {
	t.Parallel()
	for seed := range strings.FieldsSeq(cmp.Or(os.Getenv(chaosSeeds), "1")) {
		t.Run("seed "+seed, func(t *testing.T) {
			number, err := strconv.ParseUint(seed, 10, 64)
			must(t, err)
			// Without its cache, the API server can resume the timeline's watch after a restart.
			w := newWorld(t, sandboxtest.New(t, sandbox.Options{Flags: map[sandbox.Component][]string{sandbox.KubeAPIServer: {"--watch-cache=false"}}}))
			w.agent = w.startAgent(t, "--lease-duration=4s")
			c := &chaos{stack: w.stack(t, "dev", "staging", "prod1", "prod2"), random: rand.New(rand.NewPCG(number, 0))}
			c.run()
		})
	}
}

func (c *chaos) run() {
	c.useValuesRepo()
	c.SyncPolicy = "retry: {limit: 200, backoff: {duration: 1s, maxDuration: 2s}}"
	c.Rules = []string{class("infra", "create, chart_version", "split", `maxUpdate: "1"`), driftPolicy("mode: correct")}
	c.deploy()
	c.Rules = append(c.Rules, termination("timeout: "+chaosTimeout.String()))
	c.apply()

	hungRound := c.random.IntN(chaosRounds - 1)
	firstWave, guest := c.random.IntN(len(waveNames)), "prod2"
	for round := range chaosRounds {
		version := fmt.Sprintf("1.%d.0", round+1)
		c.bump(version, round == hungRound)
		leaver := guest
		guest = fmt.Sprint(waveNames[(firstWave+round)%len(waveNames)], round+3)
		harms := []func(){
			c.commitValues, c.commitElsewhere, c.editByHand, c.killAgent, c.killAgent, c.interruptAPI,
			func() { c.join(guest) }, func() { c.dismiss(leaver) },
		}
		c.random.Shuffle(len(harms), func(i, j int) { harms[i], harms[j] = harms[j], harms[i] })
		for _, harm := range harms {
			time.Sleep(time.Duration(c.random.IntN(2000)) * time.Millisecond) // The point is that this waits for nothing.
			harm()
		}
		if round == hungRound {
			c.await("dev", status.TimedOut, version, "-dev-hook")
			c.await("prod1", status.RolloutHalted)
			c.awaitWhile(c.heldValuesStayOut, func() error { return c.runs(guest, fmt.Sprintf("1.%d.0", round), "first") })
		} else {
			c.awaitChart(version)
		}
	}
	c.check()
}

func (c *chaos) bump(version string, hangs bool) {
	chart := sandboxtest.Chart()
	if hangs {
		chart["values.yaml"] = strings.Replace(chart["values.yaml"], `image: ""`, "image: stuck", 1)
		c.hung = append(c.hung, version)
	} else {
		c.sound = append(c.sound, version)
	}
	must(c.t, c.PublishChart(c.t.Context(), c.Name, version, chart))
	c.notifyAny()
}

func (c *chaos) anyResident() string { return residents[c.random.IntN(len(residents))] }

func (c *chaos) dismiss(env string) {
	c.departed = append(c.departed, env)
	c.leave(env)
}

// notifyAny has one Application look at the repositories, until Argo CD has done so.
func (c *chaos) notifyAny() {
	env := c.anyResident()
	for range 2 { // A refresh that is under way can swallow one request.
		c.edit(sandbox.Applications, c.Namespace, c.Name+"-"+env, fmt.Sprintf(`{"metadata":{"annotations":{%q:"normal"}}}`, document.RefreshAnnotation))
		sandboxtest.Eventually(c.t, func() error {
			if c.application(env).Annotation(document.RefreshAnnotation) != "" {
				return fmt.Errorf("%s is not refreshed", env)
			}
			return nil
		})
	}
}

func (c *chaos) commitValues() {
	c.commits++
	c.commit("values.yaml", fmt.Sprintf("message: held-%d", c.commits))
	c.notifyAny()
}

func (c *chaos) commitElsewhere() {
	c.commits++
	c.commit("another-team.yaml", fmt.Sprint("replicas: ", c.commits))
	c.notifyAny()
}

func (c *chaos) editByHand() {
	c.edit(configMaps, c.Name, c.Name+"-"+c.anyResident(), `{"data":{"image":"by hand"}}`)
}

func (c *chaos) killAgent() {
	c.agent.Kill()
	must(c.t, c.agent.Start())
}

func (c *chaos) interruptAPI() {
	component := []sandbox.Component{sandbox.APIServer, sandbox.APIServer, sandbox.KubeAPIServer}[c.random.IntN(3)]
	c.t.Logf("Stopping %s.", component)
	must(c.t, c.StopComponent(component))
	time.Sleep(time.Duration(c.random.IntN(3000)) * time.Millisecond)
	must(c.t, c.StartComponent(c.t.Context(), component))
}

// awaitChart also fails as soon as held values are live.
func (c *chaos) awaitChart(version string) {
	for _, env := range c.Envs {
		c.awaitWhile(c.heldValuesStayOut, func() error { return errors.Join(c.runs(env, version, "first"), c.is(env, status.ManualChange)) })
	}
}

func (c *chaos) heldValuesStayOut() error {
	for _, live := range c.timeline.everLive() {
		if live.message != "first" {
			return fmt.Errorf("%s has run the held values %q", live.env, live.message)
		}
	}
	return nil
}

// expectLiveInWaveOrder checks that no Application, however short its stay, ran a chart before the residents of the earlier waves did.
func (c *chaos) expectLiveInWaveOrder() {
	contents := c.timeline.everLive()
	for i, live := range contents {
		for _, resident := range residents {
			if isInEarlierWave(resident, live.env) && !slices.Contains(contents[:i], content{resident, live.version, live.message}) {
				c.t.Errorf("%s ran %s before %s did", live.env, live.version, resident)
			}
		}
	}
}

func (c *chaos) check() {
	must(c.t, c.heldValuesStayOut())
	c.expectLiveInWaveOrder()
	for _, version := range c.sound {
		c.expectWavesAmong(residents, version)
	}
	for _, version := range c.hung {
		c.expectWavesAmong([]string{"dev"}, version)
		for _, op := range c.timeline.matching(`"` + version + `"`) {
			if waveOf(op.env) != "dev" {
				c.t.Errorf("%s was synced to %s, which hangs", op.env, version)
			}
		}
	}
	for _, env := range c.departed {
		if application := c.Application(c.t, c.app(env)); application != nil && application.GetDeletionTimestamp() == nil {
			c.t.Errorf("%s has not left", env)
		}
	}
	for _, env := range c.Envs {
		sandboxtest.Eventually(c.t, func() error { return containsAll(c.field(configMaps, c.Name+"-"+env, "data", "image"), "app:1") })
	}
	// Every ReplicaSet that there has been shows the values that it was made with.
	replicaSets, err := c.Kube().AppsV1().ReplicaSets(c.Name).List(c.t.Context(), metav1.ListOptions{})
	must(c.t, err)
	for _, replicaSet := range replicaSets.Items {
		if message := replicaSet.Spec.Template.Annotations["message"]; message != "first" {
			c.t.Errorf("ReplicaSet %s has the held values %q", replicaSet.Name, message)
		}
	}
	c.t.Logf("%d syncs and %d repairs.", len(c.timeline.matching("rollout")), len(c.timeline.matching("drift-repair")))
}
