package store_test

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

var (
	web    = observed.Name{Namespace: "argocd", Name: "web"}
	webSet = observed.Ref{Name: web, IsSet: true}
)

// A release that chose other names would lose every baseline and pause.
func TestNamesStayTheSameAcrossReleases(t *testing.T) {
	const want = "record-web-df906024acb8d6175e7e commands-web-0a46d8ea5765433953bc commands-all"
	if got := store.RecordName(web) + " " + store.CommandsName(webSet) + " " + store.CommandsName(store.Everything); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	long, taken := strings.Repeat("a", 39), map[string]bool{store.CommandsName(store.Everything): true}
	for _, text := range []string{"web", "team/web", "all", long + ".b", long + ".c", long + "-b", strings.Repeat("a", 253)} {
		name := observed.ParseName(text, "argocd")
		for _, got := range []string{store.RecordName(name), store.CommandsName(observed.Ref{Name: name}), store.CommandsName(observed.Ref{Name: name, IsSet: true})} {
			if taken[got] || len(validation.IsDNS1123Subdomain(got)) > 0 {
				t.Errorf("%s gets %s, which is taken or invalid", text, got)
			}
			taken[got] = true
		}
	}
}

func TestOnlyADamagedRecordMayBeReplaced(t *testing.T) {
	for _, c := range []struct{ name, key, text, fix string }{
		{store.RecordName(web), "record", "{", ""},
		{store.RecordName(web), "record", `{"version": 99}`, "upgrade argosync"},
		{store.CommandsName(webSet), "commands", "{", "delete it"},
		{store.CommandsName(webSet), "commands", `{"version": 99}`, "upgrade argosync"},
	} {
		err := store.EntryOf(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: c.name}, Data: map[string]string{c.key: c.text}}).Err
		if (err == nil) != (c.fix == "") || err != nil && !strings.Contains(err.Error(), c.fix) {
			t.Errorf("%s %s gives %v, want %q", c.key, c.text, err, c.fix)
		}
	}
	packed := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: store.CommandsName(webSet)}, BinaryData: map[string][]byte{"commands": {1}}}
	if err := store.EntryOf(packed).Err; err == nil || !strings.Contains(err.Error(), "delete it") {
		t.Errorf("damaged compressed commands give %v", err)
	}
}

// oneConfigMap checks preconditions as the API server does, which client-go's fake does not.
type oneConfigMap struct {
	corev1client.ConfigMapInterface
	stored  *corev1.ConfigMap
	version int
}

var configMaps = corev1.Resource("configmaps")

func (o *oneConfigMap) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.ConfigMap, error) {
	if o.stored == nil {
		return nil, apierrors.NewNotFound(configMaps, name)
	}
	return o.stored.DeepCopy(), nil
}

func (o *oneConfigMap) Create(ctx context.Context, c *corev1.ConfigMap, _ metav1.CreateOptions) (*corev1.ConfigMap, error) {
	if o.stored != nil {
		return nil, apierrors.NewAlreadyExists(configMaps, c.Name)
	}
	return o.Update(ctx, c, metav1.UpdateOptions{})
}

func (o *oneConfigMap) Update(_ context.Context, c *corev1.ConfigMap, _ metav1.UpdateOptions) (*corev1.ConfigMap, error) {
	if c.ResourceVersion != "" && c.ResourceVersion != o.stored.ResourceVersion {
		return nil, apierrors.NewConflict(configMaps, c.Name, nil)
	}
	o.stored, o.version = c.DeepCopy(), o.version+1
	o.stored.ResourceVersion = strconv.Itoa(o.version)
	return o.stored.DeepCopy(), nil
}

func TestRecordIsNotSavedOverANewerOne(t *testing.T) {
	s, text := store.Store{ConfigMaps: &oneConfigMap{}}, record.Record{Syncs: record.Syncs{UID: "a"}}.Encode()
	first, err := s.SaveRecord(t.Context(), web, text, nil)
	if err != nil || first.Application != web || first.Record.UID != "a" {
		t.Fatalf("it saves %+v: %v", first, err)
	}
	if _, err := s.SaveRecord(t.Context(), web, text, first); err != nil {
		t.Fatal(err)
	}
	if _, err := s.SaveRecord(t.Context(), web, text, first); !apierrors.IsConflict(err) {
		t.Errorf("a stale write gives %v", err)
	}
}

func TestCommandsThatRaceBothStand(t *testing.T) {
	cluster := &oneConfigMap{}
	s, rivals := store.Store{ConfigMaps: cluster}, 0
	err := s.EditCommands(t.Context(), webSet, func(commands *record.Commands) {
		commands.Pause = &record.Pause{Stamp: record.Stamp{Reason: "freeze"}}
		if rivals < 2 { // The first beats a create, and the second an update.
			rivals++
			if err := s.EditCommands(t.Context(), webSet, func(rival *record.Commands) { rival.Resumed.By += "rival " }); err != nil {
				t.Fatal(err)
			}
		}
	})
	if got := store.EntryOf(cluster.stored).Commands; err != nil || got.Pause == nil || got.Resumed.By != "rival rival " {
		t.Errorf("it stores %+v: %v", got, err)
	}
}

func TestCommandsToThousandsOfApplicationsFit(t *testing.T) {
	cluster := &oneConfigMap{}
	for _, applications := range []int{3, 2000, 3} {
		want := record.Commands{Requests: map[string]record.Request{}}
		for i := range applications {
			var request record.Request
			for range record.MaxQueued {
				request = record.Request{Stamp: record.Stamp{By: "ann@example.com"}, ID: rand.Text(), Verb: record.Retry, Earlier: request.After("")}
			}
			want.Requests["web-"+strconv.Itoa(i)] = request
		}
		if err := (store.Store{ConfigMaps: cluster}).EditCommands(t.Context(), webSet, func(commands *record.Commands) { *commands = want }); err != nil {
			t.Fatal(err)
		}
		got, isText := store.EntryOf(cluster.stored), cluster.stored.Data["commands"] != ""
		if got.Err != nil || got.Commands.Encode() != want.Encode() || cluster.stored.Size() > 512<<10 || isText != (applications == 3) {
			t.Errorf("those to %d take %d bytes, and are text: %t, or come back changed: %v", applications, cluster.stored.Size(), isText, got.Err)
		}
	}
}

// deletions notes the names that it is asked to delete, and refuses one of them.
type deletions struct {
	corev1client.ConfigMapInterface
	changed string
	names   []string
}

func (d *deletions) Delete(_ context.Context, name string, _ metav1.DeleteOptions) error {
	if name == d.changed {
		return apierrors.NewConflict(configMaps, name, nil)
	}
	d.names = append(d.names, name)
	return nil
}

func TestASnapshotGoesOnlyWithItsRecord(t *testing.T) {
	ofRecord := &store.Entry{Name: store.RecordName(web), Application: web}
	for _, c := range []struct {
		entry   *store.Entry
		changed string
		want    []string
	}{
		{ofRecord, "", []string{store.RecordName(web), store.SnapshotName(web)}},
		{ofRecord, ofRecord.Name, nil},
		{&store.Entry{Name: store.CommandsName(webSet), Application: web}, "", []string{store.CommandsName(webSet)}},
	} {
		cluster := &deletions{changed: c.changed}
		err := store.Store{ConfigMaps: cluster}.Delete(t.Context(), c.entry)
		if !slices.Equal(cluster.names, c.want) || apierrors.IsConflict(err) != (c.changed != "") {
			t.Errorf("%s takes %v with it, want %v: %v", c.entry.Name, cluster.names, c.want, err)
		}
	}
}
