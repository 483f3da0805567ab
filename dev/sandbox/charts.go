package sandbox

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"
)

type chartIndex struct {
	APIVersion string                  `json:"apiVersion"`
	Entries    map[string][]chartEntry `json:"entries"`
}

type chartEntry struct {
	APIVersion string   `json:"apiVersion"`
	Name       string   `json:"name"`
	Version    string   `json:"version"`
	Digest     string   `json:"digest,omitempty"`
	URLs       []string `json:"urls,omitempty"`
}

// PublishChart adds a version of a chart to the repository at ChartURL. The
// files, given as path and content, need no Chart.yaml; one that is given gets
// this name and version. Argo CD caches the index, so an Application that
// follows a version range sees the new chart after a hard refresh.
func (s *Sandbox) PublishChart(ctx context.Context, name, version string, files map[string]string) error {
	return s.writeChart(ctx, name, version, files, false)
}

// RepublishChart replaces the content of a version that PublishChart has added.
// Argo CD goes on using its cached copy until a hard refresh.
func (s *Sandbox) RepublishChart(ctx context.Context, name, version string, files map[string]string) error {
	return s.writeChart(ctx, name, version, files, true)
}

func (s *Sandbox) writeChart(ctx context.Context, name, version string, files map[string]string, replace bool) error {
	archive, err := packageChart(name, version, files)
	if err != nil {
		return err
	}
	file := name + "-" + version + ".tgz"
	entry := chartEntry{
		APIVersion: "v2", Name: name, Version: version,
		Digest: fmt.Sprintf("%x", sha256.Sum256(archive)), URLs: []string{s.ChartURL() + "/" + file},
	}

	unlock, err := s.lock(ctx, "charts")
	if err != nil {
		return err
	}
	defer unlock()
	data, err := os.ReadFile(s.path("charts", "index.yaml"))
	if err != nil {
		return err
	}
	var index chartIndex
	if err := yaml.Unmarshal(data, &index); err != nil {
		return err
	}
	entries := index.Entries[name]
	switch i := slices.IndexFunc(entries, func(e chartEntry) bool { return e.Version == version }); {
	case i < 0 && replace:
		return fmt.Errorf("chart %q has no version %s to replace: publish it first", name, version)
	case i < 0:
		index.Entries[name] = append(entries, entry)
	case entries[i].Digest == entry.Digest:
		return nil
	case replace:
		entries[i] = entry
	default:
		return fmt.Errorf("chart %q %s exists with other content, which Argo CD may have cached: publish a new version", name, version)
	}
	if data, err = yaml.Marshal(index); err != nil {
		return err
	}
	if err := s.publishFile(file, archive); err != nil {
		return err
	}
	return s.publishFile("index.yaml", data)
}

// publishFile renames, so that a reader never sees half a file.
func (s *Sandbox) publishFile(name string, data []byte) error {
	draft := s.path("tmp", "chart-draft")
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, s.path("charts", name))
}

func packageChart(name, version string, files map[string]string) ([]byte, error) {
	if err := checkNames("chart", name, files); err != nil {
		return nil, err
	}
	if _, err := semver.StrictNewVersion(version); err != nil {
		return nil, fmt.Errorf("chart %q cannot have version %q: use a semantic version, such as 1.2.3", name, version)
	}
	metadata := map[string]any{"apiVersion": "v2"}
	var given map[string]any
	if err := yaml.Unmarshal([]byte(files["Chart.yaml"]), &given); err != nil {
		return nil, fmt.Errorf("read Chart.yaml of chart %q: %w", name, err)
	}
	maps.Copy(metadata, given)
	metadata["name"], metadata["version"] = name, version
	chart, err := yaml.Marshal(metadata)
	if err != nil {
		return nil, err
	}
	contents := map[string]string{}
	maps.Copy(contents, files)
	contents["Chart.yaml"] = string(chart)

	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	for _, file := range slices.Sorted(maps.Keys(contents)) {
		if err := writer.WriteHeader(&tar.Header{Name: path.Join(name, file), Mode: 0o644, Size: int64(len(contents[file]))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write([]byte(contents[file])); err != nil {
			return nil, err
		}
	}
	err = errors.Join(writer.Close(), compressor.Close())
	return archive.Bytes(), err
}
