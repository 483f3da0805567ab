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
	if err := checkNames("chart", name, files); err != nil {
		return err
	}
	if _, err := semver.StrictNewVersion(version); err != nil {
		return fmt.Errorf("chart %q cannot have version %q: use a semantic version, such as 1.2.3", name, version)
	}
	archive, err := packageChart(name, version, files)
	if err != nil {
		return fmt.Errorf("package chart %q: %w", name, err)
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
	if i := slices.IndexFunc(index.Entries[name], func(e chartEntry) bool { return e.Version == version }); i >= 0 {
		if index.Entries[name][i].Digest == entry.Digest {
			return nil
		}
		return fmt.Errorf("chart %q %s exists with other content, which Argo CD may have cached: publish a new version", name, version)
	}
	index.Entries[name] = append(index.Entries[name], entry)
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
	metadata := map[string]any{"apiVersion": "v2"}
	var given map[string]any
	if err := yaml.Unmarshal([]byte(files["Chart.yaml"]), &given); err != nil {
		return nil, fmt.Errorf("read Chart.yaml: %w", err)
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
