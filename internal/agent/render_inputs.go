package agent

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// renderInputs renders what a sync would deploy. The API takes all but the revisions from the spec.
func (r *responder) renderInputs(ctx context.Context, query evidence.Query, inputs, desired change.Inputs) (manifest.Render, error) {
	hasSpecsSettings := slices.EqualFunc(inputs.Sources, desired.Sources, func(a, b change.Source) bool {
		return a.RepoURL == b.RepoURL && a.Chart == b.Chart && a.Path == b.Path && a.Inline == b.Inline && a.Other == b.Other
	})
	switch {
	case hasSpecsSettings && inputs.SameInline(desired):
		return r.render(ctx, query, inputs.Revisions())
	case !hasSpecsSettings:
		return nil, errors.New("the Argo CD API cannot render inline settings that are pinned")
	case len(inputs.Sources) > 1:
		return nil, errors.New("the Argo CD API cannot render a split of a commit for an Application with several sources")
	}

	name := query.Application
	files, err := r.filesToUpload(ctx, name, inputs.Sources[0])
	if err != nil {
		return nil, err
	}
	archive, err := archiveOf(files)
	if err != nil {
		return nil, err
	}
	objects, err := r.api.client().ManifestsOf(ctx, name.Namespace, name.Name, archive)
	r.metrics.requested(query.Topic, err)
	return renderOf(objects), err
}

// filesToUpload returns the files that render in an upload as the source does in a sync, on this release of Argo CD.
func (r *responder) filesToUpload(ctx context.Context, name observed.Name, source change.Source) ([]commit.Entry, error) {
	instance := name.Instance(r.Cluster.ArgoCDNamespace)
	files, err := commit.FilesOf(instance, source, r.git.Reader(ctx))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(files, func(file commit.Entry) bool { return file.Type == commit.Link }) {
		// Earlier releases unpack a link with an absolute target, and then refuse it for that.
		takesLinks, err := r.api.client().IsAtLeast(ctx, 3, 3)
		if err == nil && !takesLinks {
			files, err = commit.WithoutLinks(files)
		}
		if err != nil {
			return nil, err
		}
	}
	if instance == name.Name {
		return files, nil
	}
	if knowsNamespace, err := r.api.client().IsAtLeast(ctx, 3, 6); knowsNamespace || err != nil {
		return files, err
	}
	return underBothNames(files, source, instance, name.Name)
}

var nameVariable = regexp.MustCompile(`ARGOCD_APP_NAME\b`)

// underBothNames is for a release that may know an uploaded Application by its name alone, and a synced one by its
// namespace too. It repeats the Application's override file under that name, in place of another Application's.
func underBothNames(files []commit.Entry, source change.Source, instance, name string) ([]commit.Entry, error) {
	var renamed []commit.Entry
	usesName := nameVariable.MatchString(source.Inline)
	for _, file := range files {
		folder, base := path.Split(file.Name)
		usesName = usesName || strings.HasPrefix(base, ".argocd-source") && nameVariable.Match(file.Data)
		if base != commit.OverrideName(name) {
			renamed = append(renamed, file)
		}
		if file.Name = folder + commit.OverrideName(name); base == commit.OverrideName(instance) {
			renamed = append(renamed, file)
		}
	}
	if usesName {
		return nil, errors.New("before 3.6, Argo CD cannot render a split of a commit with $ARGOCD_APP_NAME for an Application outside its own namespace")
	}
	return renamed, nil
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
