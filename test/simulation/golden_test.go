package simulation_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

var updateGolden = flag.Bool("update", false, "rewrite the transcripts in testdata")

// routine matches the rows that every sync has, and that tell a reader nothing.
var routine = regexp.MustCompile(`\t(Syncing|AwaitingHealth: synced; (taking a snapshot of what was deployed|waiting for Argo CD to report its health)|EarlierWave: waits for wave \w+: \S+ (is syncing|has no current status))$`)

// story is a short scenario whose transcript is kept in testdata.
type story struct {
	name, heading string
	// policy is YAML. The agent starts the syncs unless it says otherwise.
	policy string
	// applications are web-dev and web-prod unless it names others.
	applications []string
	// prepare, which may be nil, comes before chart 1 is deployed everywhere and the transcript begins.
	prepare func(*stage)
	play    func(*stage)
}

// stage is the set web of a story, in a site that may have other sets.
type stage struct {
	*world
	// header has the policy of each set.
	header string
}

func TestTranscriptsAreAsTheyWereKept(t *testing.T) {
	t.Parallel()
	var paths []string
	for _, s := range stories {
		path := filepath.Join("testdata", s.name+".txt")
		paths = append(paths, path)
		t.Run(s.name, func(t *testing.T) {
			got := s.tell(t)
			if *updateGolden {
				if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); err != nil || got != string(want) {
				t.Errorf("%s differs (%v). If this is right, run: go test ./test/simulation -run Transcripts -update\n\n%s", path, err, got)
			}
		})
	}
	kept, _ := filepath.Glob(filepath.Join("testdata", "*.txt"))
	for _, path := range kept {
		if !slices.Contains(paths, path) {
			t.Errorf("no story tells %s: delete it", path)
		}
	}
}

func (s story) tell(t *testing.T) string {
	names := s.applications
	if names == nil {
		names = []string{"web-dev", "web-prod"}
	}
	on := &stage{}
	on.world = on.addSet(t, &site{decidedOn: map[*world]int{}, afterStep: func() {}}, "web", s.policy, names...)
	if s.prepare != nil {
		s.prepare(on)
	}
	log := &transcript{scenario: t}
	for _, w := range on.site.worlds {
		w.deployAll()
		w.transcript, w.told = log, w.head
	}
	on.site.run(10)
	for _, w := range on.site.worlds {
		for _, a := range w.apps {
			a.saidStatus = string(w.status(a.Name.Name).Reason)
		}
	}
	log.recording = true
	s.play(on)
	log.lines = slices.DeleteFunc(log.lines, routine.MatchString)

	text := fmt.Sprintf("# %s\n\n%s%s\nIn the end:\n", strings.ReplaceAll(s.heading, "\n", "\n# "), on.header, log)
	for _, w := range on.site.worlds {
		for _, a := range w.apps {
			text += fmt.Sprintf("  %s has deployed %v, is %s, and says %s\n", a.Name.Name, a.deployed, a.health, w.status(a.Name.Name).Reason)
		}
	}
	return text
}

func (s *stage) addSet(t testing.TB, in *site, name, policy string, applications ...string) *world {
	policy = strings.TrimSpace(policy)
	w := newWorld(t, "classes: []", applications...)
	in.join(w, name)
	fields, err := yaml.YAMLToJSON([]byte(policy))
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(policy, "agentStarts:") {
		w.starter = "observe: false"
	}
	w.setPolicy(string(fields[1 : len(fields)-1]))
	w.storeSet()
	s.header += fmt.Sprintf("The set %s has %s, on chart 1, and the policy:\n  %s\n\n", name, strings.Join(applications, ", "), strings.ReplaceAll(policy, "\n", "\n  "))
	return w
}

// after lets time pass, second by second.
func (s *stage) after(duration time.Duration) {
	for _, w := range s.site.worlds {
		w.sayWhatIsPublished()
	}
	s.site.run(int(duration.Seconds()))
}

// then does something, has Argo CD hear of it, and lets half a minute pass.
func (s *stage) then(act func()) {
	act()
	for _, w := range s.site.worlds {
		w.pollAll()
	}
	s.after(30 * time.Second)
}

func (s *stage) publishChart() { s.then(func() { s.head.chart++ }) }

func (s *stage) pushCommit(edit func(*values)) { s.then(func() { s.commitValues(edit) }) }
