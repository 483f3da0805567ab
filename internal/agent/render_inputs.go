package agent

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
)

// renderInputs renders what a sync would deploy. The API takes all but the revisions from the spec.
func (c *controller) renderInputs(ctx context.Context, query decide.Query, inputs change.Inputs) (manifest.Render, error) {
	desired := query.Sync.Desired
	hasSpecsSettings := slices.EqualFunc(inputs.Sources, desired.Sources, func(a, b change.Source) bool {
		return a.RepoURL == b.RepoURL && a.Chart == b.Chart && a.Path == b.Path && a.Inline == b.Inline && a.Other == b.Other
	})
	switch {
	case hasSpecsSettings && inputs.SameInline(desired):
		return c.render(ctx, query, inputs.Revisions())
	case !hasSpecsSettings:
		return nil, errors.New("the Argo CD API cannot render inline settings that are pinned")
	case len(inputs.Sources) > 1:
		return nil, errors.New("the Argo CD API cannot render a split of a commit for an Application with several sources")
	}

	name := query.Application
	instance := name.Instance(c.Cluster.ArgoCDNamespace)
	files, err := commit.FilesOf(instance, inputs.Sources[0], c.git.Reader(ctx))
	if err != nil {
		return nil, err
	}
	for i, file := range files { // This call knows an Application by its name alone.
		files[i].Name = strings.Replace(file.Name, ".argocd-source-"+instance, ".argocd-source-"+name.Name, 1)
	}
	archive, err := archiveOf(files)
	if err != nil {
		return nil, err
	}
	objects, err := c.api.client().ManifestsOf(ctx, name.Namespace, name.Name, archive)
	c.metrics.requested(string(query.Topic), err)
	return renderOf(objects), err
}

func archiveOf(files []commit.Entry) ([]byte, error) {
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	for _, file := range files {
		header, data := &tar.Header{Name: file.Name, Mode: 0o644, Size: int64(len(file.Data))}, file.Data
		if file.Type == commit.Link {
			header.Typeflag, header.Linkname, header.Size, data = tar.TypeSymlink, string(file.Data), 0, nil
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(data); err != nil {
			return nil, err
		}
	}
	err := cmp.Or(writer.Close(), compressor.Close())
	return archive.Bytes(), err
}
