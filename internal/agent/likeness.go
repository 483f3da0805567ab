package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
)

// compareRenders takes one render if the question has the digest of the earlier and the later has it too, and three if they differ.
func (r *responder) compareRenders(ctx context.Context, query evidence.Query, question evidence.RendersQuestion) (evidence.RendersAnswer, error) {
	render := func(revisions []string) (manifest.Render, error) {
		whole, err := r.render(ctx, query, revisions)
		return whole.Deployed(), err
	}
	after, err := render(question.After)
	if err != nil {
		return evidence.RendersAnswer{}, err
	}
	afterDigest := after.Digest()
	if afterDigest == question.BeforeDigest {
		return evidence.RendersAnswer{Likeness: after.LikenessToItself(), BeforeDigest: afterDigest}, nil
	}
	before, err := render(question.Before)
	if err != nil {
		return evidence.RendersAnswer{}, fmt.Errorf("the earlier revision cannot be rendered: %w", err)
	}
	beforeDigest := before.Digest()
	switch {
	case beforeDigest == afterDigest:
		return evidence.RendersAnswer{Likeness: after.LikenessToItself(), BeforeDigest: beforeDigest}, nil
	case len(before) != len(after):
		return evidence.RendersAnswer{Likeness: manifest.Different, BeforeDigest: beforeDigest}, nil
	}
	switch again, err := render(withCommitsInCapitals(question.Before)); {
	case errors.Is(err, argocd.ErrRejected): // Nothing then tells a random field from a changed one.
		return evidence.RendersAnswer{Likeness: manifest.Blind, BeforeDigest: beforeDigest}, nil
	case err != nil:
		return evidence.RendersAnswer{}, err
	case before.DiffersOnlyByChance(after, again):
		return evidence.RendersAnswer{Likeness: manifest.Blind, BeforeDigest: beforeDigest}, nil
	}
	return evidence.RendersAnswer{Likeness: manifest.Different, BeforeDigest: beforeDigest}, nil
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

func (r *responder) compareFiles(ctx context.Context, query evidence.Query, question commit.Question) (manifest.Likeness, error) {
	switch edited, err := commit.Edited(r.named(question, query.Application), r.git.Reader(ctx)); {
	case err != nil:
		return manifest.Unknown, err
	case edited:
		return manifest.Edited, nil
	}
	return manifest.Unread, nil
}
