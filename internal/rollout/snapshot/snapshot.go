// Package snapshot records what each object of an Application was deployed as, and compares the
// cluster and the newest render with that.
//
// Revisions do not fix content: a chart can be republished, a value can be random, and Argo CD can
// report a commit that it never rendered. So a snapshot is read from the cluster, where Kubernetes
// keeps what Argo CD last applied to each object. It never holds a Secret's data.
//
// It is pure, and may import rule and manifest.
package snapshot

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
)

const (
	// Version is the format that this release writes, and the newest that it reads.
	Version = 1
	// MaxBytes bounds a compressed snapshot, since a ConfigMap holds 1 MiB.
	MaxBytes = 900 << 10
	// MaxExpandedBytes bounds the memory that opening one takes.
	MaxExpandedBytes = 32 << 20
)

var (
	// ErrTooLarge marks a snapshot that is past the limits.
	ErrTooLarge = fmt.Errorf("its objects take more than a snapshot holds (%d KiB compressed, %d MiB in all)", MaxBytes>>10, MaxExpandedBytes>>20)
	// ErrNewer marks a snapshot that a later release wrote. It must be left as it is.
	ErrNewer = errors.New("a newer release of argosync wrote the snapshot")
)

// Snapshot is what one deployment left in the cluster.
type Snapshot struct {
	Version int `json:"version"`
	// Deployment is the Key of the deployment.
	Deployment string `json:"deployment"`
	// Whole is true if manifests were asked for, and TooLarge if they had to be left out all the same.
	Whole    bool    `json:"whole,omitempty"`
	TooLarge bool    `json:"tooLarge,omitempty"`
	Objects  []Entry `json:"objects"`
}

// Entry is one object that was deployed.
type Entry struct {
	manifest.Object
	// Digest is that of a render which is known to equal what was deployed.
	Digest string `json:"digest,omitempty"`
	// Manifest is what was applied. A Secret's has its keys with no values, and must never be applied.
	Manifest json.RawMessage `json:"manifest,omitempty"`
	// AppliedAt tells when Argo CD has written the object again.
	AppliedAt string `json:"appliedAt,omitempty"`
	// Fingerprint is a resourceVersion at which a Secret was as deployed.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Tolerated has a digest of each difference from Manifest that Argo CD has called Synced.
	Tolerated []string `json:"tolerated,omitempty"`
	// IgnoresFields is true if Argo CD has left some of its fields out of a comparison.
	IgnoresFields bool `json:"ignoresFields,omitempty"`
	// Unproven is true if the object was edited or deleted before it could be read.
	Unproven bool `json:"unproven,omitempty"`
	// Expires is true of a Job that asks to be deleted once it has finished.
	Expires bool `json:"expires,omitempty"`
}

// Manifests returns what a repair of the objects applies. It reports false unless it has each of them, whole.
func (s *Snapshot) Manifests(objects []manifest.Object) ([]string, bool) {
	var manifests []string
	for _, entry := range s.Objects {
		if slices.Contains(objects, entry.Object) && entry.Manifest != nil && !entry.Unproven && !entry.IsSecret() {
			manifests = append(manifests, string(entry.Manifest))
		}
	}
	return manifests, len(manifests) > 0 && len(manifests) == len(objects)
}

// WithoutManifests is what can be kept of a snapshot that is too large.
func (s *Snapshot) WithoutManifests() *Snapshot {
	smaller := *s
	smaller.TooLarge, smaller.Objects = true, slices.Clone(s.Objects)
	for i := range smaller.Objects {
		smaller.Objects[i].Manifest = nil
	}
	return &smaller
}

// Encode returns the stored form, or ErrTooLarge.
func (s *Snapshot) Encode() ([]byte, error) {
	text, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	if len(text) > MaxExpandedBytes {
		return nil, ErrTooLarge
	}
	var stored bytes.Buffer
	compressor := gzip.NewWriter(&stored)
	_, err = compressor.Write(text)
	if err = errors.Join(err, compressor.Close()); err == nil && stored.Len() > MaxBytes {
		return nil, ErrTooLarge
	}
	return stored.Bytes(), err
}

// Decode reads the stored form.
func Decode(stored []byte) (*Snapshot, error) {
	expander, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return nil, fmt.Errorf("the snapshot is damaged: %w", err)
	}
	text, err := io.ReadAll(io.LimitReader(expander, MaxExpandedBytes))
	var s Snapshot
	err = errors.Join(err, json.Unmarshal(text, &s))
	switch {
	case s.Version > Version:
		return nil, fmt.Errorf("%w, with version %d", ErrNewer, s.Version)
	case err != nil:
		return nil, fmt.Errorf("the snapshot is damaged: %w", err)
	case s.Version < 1:
		return nil, errors.New("the snapshot has no version")
	}
	return &s, nil
}
