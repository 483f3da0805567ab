// Package store keeps the agent's records and ledgers, and people's commands, in ConfigMaps of the agent's namespace,
// where Kubernetes RBAC decides who may write them. Each Application has a record and a snapshot of its own,
// and each target a ledger, so no object grows with the fleet. No write replaces an entry that has changed since it was read.
//
// It may import kube, rollout and what rollout may.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/migrate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Selector picks the ConfigMaps of this package.
const Selector = holdsLabel

const (
	holdsLabel        = "argosync.io/holds"
	managedByLabel    = "app.kubernetes.io/managed-by"
	subjectAnnotation = "argosync.io/subject"
	// These are both the label's values and the keys of the data.
	holdsRecord   = "record"
	holdsCommands = "commands"
	holdsLedger   = "ledger"
)

// Everything stands for all targets where commands are concerned.
var Everything observed.Ref

// RecordName returns the name of the ConfigMap with an Application's record.
func RecordName(application observed.Name) string {
	return nameFor(holdsRecord, observed.Ref{Name: application})
}

// CommandsName returns the name of the ConfigMap with the commands for a target.
func CommandsName(target observed.Ref) string {
	if target == Everything {
		return holdsCommands + "-all"
	}
	return nameFor(holdsCommands, target)
}

func nameFor(holds string, ref observed.Ref) string {
	readable := strings.TrimRight(ref.Name.Name[:min(len(ref.Name.Name), 40)], ".-")
	return holds + "-" + readable + "-" + document.Digest(ref.String())
}

// Entry is a decoded ConfigMap.
type Entry struct {
	Name            string
	UID             types.UID
	ResourceVersion string
	// Application is set if the entry is a record.
	Application observed.Name
	// Target and Ledger are set if it is a ledger, which is decoded when it is first asked for.
	Target observed.Ref
	Ledger func() (*ledger.Ledger, error)
	// Digest identifies the stored text.
	Digest   string
	Record   record.Record
	Commands record.Commands
	// Err is set for an entry that must be left as it is. A damaged record is merely empty, since it can be rebuilt.
	Err error
}

// EntryOf decodes a ConfigMap.
func EntryOf(configMap *corev1.ConfigMap) *Entry {
	e := &Entry{Name: configMap.Name, UID: configMap.UID, ResourceVersion: configMap.ResourceVersion}
	if strings.HasPrefix(e.Name, holdsLedger) {
		e.Target, e.Ledger = targetOf(configMap), ledgerOf(configMap)
		return e
	}
	var err error
	if strings.HasPrefix(e.Name, holdsRecord) {
		e.Application, e.Digest = observed.ParseName(configMap.Annotations[subjectAnnotation], ""), document.Digest(configMap.Data[holdsRecord])
		if e.Record, err = record.Decode[record.Record](configMap.Data[holdsRecord]); !errors.Is(err, record.ErrNewer) {
			e.Record = migrate.WithKeys(e.Record)
			return e
		}
	} else if e.Commands, err = commandsOf(configMap); err == nil {
		return e
	}
	e.Err = unreadable(configMap.Namespace, e.Name, err)
	return e
}

func unreadable(namespace, name string, err error) error {
	fix := "restore it from a backup, or delete it and run 'argosync resume'"
	if errors.Is(err, record.ErrNewer) {
		fix = "upgrade argosync"
	}
	return fmt.Errorf("ConfigMap %s/%s cannot be read: %w; %s", namespace, name, err, fix)
}

// targetOf is for a ConfigMap whose subject is one.
func targetOf(configMap *corev1.ConfigMap) observed.Ref {
	kind, name, _ := strings.Cut(configMap.Annotations[subjectAnnotation], " ")
	return observed.Ref{Name: observed.ParseName(name, ""), IsSet: kind == document.KindApplicationSet}
}

// Store writes entries.
type Store struct {
	ConfigMaps corev1client.ConfigMapInterface
}

// In returns the store in the agent's namespace.
func In(cluster *kube.Cluster) Store {
	return Store{ConfigMaps: cluster.Core.CoreV1().ConfigMaps(cluster.Namespace)}
}

// SaveRecord replaces the stored entry, which is nil if there is none. It fails if that has changed meanwhile.
func (s Store) SaveRecord(ctx context.Context, application observed.Name, text string, stored *Entry) (*Entry, error) {
	return s.save(ctx, configMapFor(RecordName(application), holdsRecord, application.String(), text), stored)
}

// EditCommands changes the commands for a target. It calls edit again if someone else was faster.
func (s Store) EditCommands(ctx context.Context, target observed.Ref, edit func(*record.Commands)) error {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, raced, func() error {
		var stored *Entry
		commands := record.Commands{}
		switch configMap, err := s.ConfigMaps.Get(ctx, CommandsName(target), metav1.GetOptions{}); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return err
		default:
			if stored = EntryOf(configMap); stored.Err != nil {
				return stored.Err
			}
			commands = stored.Commands
		}
		edit(&commands)
		configMap, err := configMapOfCommands(target, commands)
		if err == nil {
			_, err = s.save(ctx, configMap, stored)
		}
		return err
	})
}

// Delete removes an entry unless it has changed.
func (s Store) Delete(ctx context.Context, stored *Entry) error {
	err := s.ConfigMaps.Delete(ctx, stored.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &stored.ResourceVersion}})
	if err != nil || stored.Name != RecordName(stored.Application) {
		return err
	}
	// A snapshot that was restored from a backup has no owner to go with.
	return s.ConfigMaps.Delete(ctx, SnapshotName(stored.Application), metav1.DeleteOptions{})
}

func (s Store) save(ctx context.Context, configMap *corev1.ConfigMap, stored *Entry) (*Entry, error) {
	if stored != nil {
		configMap.ResourceVersion = stored.ResourceVersion
	}
	saved, err := s.write(ctx, configMap)
	if err != nil {
		return nil, err
	}
	return EntryOf(saved), nil
}

// write creates a ConfigMap that has no resourceVersion.
func (s Store) write(ctx context.Context, configMap *corev1.ConfigMap) (saved *corev1.ConfigMap, err error) {
	if configMap.ResourceVersion == "" {
		saved, err = s.ConfigMaps.Create(ctx, configMap, metav1.CreateOptions{})
	} else {
		saved, err = s.ConfigMaps.Update(ctx, configMap, metav1.UpdateOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("write ConfigMap %s: %w", configMap.Name, err)
	}
	return saved, nil
}

func configMapFor(name, holds, subject, text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      map[string]string{holdsLabel: holds, managedByLabel: "argosync"},
			Annotations: map[string]string{subjectAnnotation: subject},
		},
		Data: map[string]string{holds: text},
	}
}
