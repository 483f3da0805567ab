package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
)

// compareRenders also returns the digest of the earlier render. It takes one render if the query knows that digest
// and the later one has it too, and three if they differ.
func (c *controller) compareRenders(ctx context.Context, query decide.Query) (_ manifest.Likeness, beforeDigest string, _ error) {
	render := func(revisions []string) (manifest.Render, error) {
		whole, err := c.render(ctx, query, revisions)
		return whole.Synced(), err
	}
	after, err := render(query.After)
	if err != nil {
		return manifest.Unknown, "", err
	}
	afterDigest := after.Digest()
	if afterDigest == query.BeforeDigest {
		return after.LikenessToItself(), afterDigest, nil
	}
	before, err := render(query.Before)
	if err != nil {
		return manifest.Unknown, "", fmt.Errorf("the earlier revision cannot be rendered: %w", err)
	}
	switch beforeDigest = before.Digest(); {
	case beforeDigest == afterDigest:
		return after.LikenessToItself(), beforeDigest, nil
	case len(before) != len(after):
		return manifest.Different, beforeDigest, nil
	}
	switch again, err := render(withCommitsInCapitals(query.Before)); {
	case errors.Is(err, argocd.ErrRejected): // Nothing then tells a random field from a changed one.
		return manifest.Blind, beforeDigest, nil
	case err != nil:
		return manifest.Unknown, "", err
	case before.DiffersOnlyByChance(after, again):
		return manifest.Blind, beforeDigest, nil
	}
	return manifest.Different, beforeDigest, nil
}

// withCommitsInCapitals names the same revisions under another key of Argo CD's cache, which gets a second render of them.
func withCommitsInCapitals(revisions []string) []string {
	respelt := make([]string, len(revisions))
	for i, revision := range revisions {
		if respelt[i] = revision; len(revision) >= 40 && strings.Trim(revision, "0123456789abcdef") == "" {
			respelt[i] = strings.ToUpper(revision)
		}
	}
	return respelt
}

func (c *controller) compareFiles(ctx context.Context, query decide.Query) (manifest.Likeness, error) {
	switch edited, err := commit.Edited(c.questionOf(query), c.git.Reader(ctx)); {
	case err != nil:
		return manifest.Unknown, err
	case edited:
		return manifest.Edited, nil
	}
	return manifest.Unread, nil
}
