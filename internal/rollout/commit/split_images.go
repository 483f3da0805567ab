package commit

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// carryImages leaves a Kustomize source at its commit, and passes the new images of its own kustomization inline.
// It returns nil unless that is all that is automatic, and is exact.
func (j *judging) carryImages(automatic []edit) []change.Stop {
	if len(j.movers) != 1 || len(automatic) != 1 {
		return nil
	}
	m, file := j.movers[0], automatic[0].path
	deployed := j.trees[m.Before.Revision]
	r := j.read(deployed, m.after, j.After.Sources)
	folder := r.follow(m.after.Path, asManifest)
	isOwn := r.tool == kustomizeTool && file == path.Join(folder.path, kustomizationIn(folder.Entry))
	setsImages := r.overrides["kustomize"] != nil || strings.Contains(m.Before.Inline+m.after.Inline, `"images"`)
	if !isOwn || r.opaque || m.isPlugin || setsImages {
		return nil
	}
	claims := claimsOfFile(asKustomization, deployed.at(file), j.target.at(file), nil)
	if slices.ContainsFunc(claims, func(claim change.Claim) bool {
		return !slices.Equal(claim, change.Claim{rule.ChangeImage, rule.ChangeManifests})
	}) {
		return nil
	}
	before, _ := parseKustomization(deployed.at(file).yaml())
	after, known := parseKustomization(j.target.at(file).yaml())
	images := imageArguments(before.Images, after.Images)
	if !known || images == nil {
		return nil
	}
	overlay := change.Overlay{Commits: map[string]string{file: m.after.Revision}, Images: images}
	return []change.Stop{{Revision: m.Before.Revision, Overlay: overlay.Encode()}}
}

// plainImage leaves out what `kustomize edit set image`, or Argo CD before it, reads as more than text.
var plainImage = regexp.MustCompile(`^\w[\w./:-]*=\w[\w./:-]*(@\w+:\w+)?$`)

// imageArguments writes images for that command. It can replace an entry and not remove one, and it sorts them,
// which matters where one entry's result is the next one's name.
func imageArguments(before, after []types.Image) []string {
	count := map[string]int{}
	for _, image := range after {
		count[image.Name]++
	}
	if slices.ContainsFunc(before, func(image types.Image) bool { return count[image.Name] == 0 }) {
		return nil
	}
	var arguments []string
	for _, image := range after {
		argument := image.Name + "=" + cmp.Or(image.NewName, image.Name)
		if image.NewTag != "" {
			argument += ":" + image.NewTag
		}
		if image.Digest != "" {
			argument += "@" + image.Digest
		}
		isChained := image.NewName != image.Name && count[image.NewName] > 0
		hasTagInName := strings.Contains(path.Base(image.Name)+path.Base(image.NewName), ":")
		if count[image.Name] > 1 || isChained || hasTagInName || image.TagSuffix != "" || !plainImage.MatchString(argument) {
			return nil
		}
		arguments = append(arguments, argument)
	}
	return arguments
}
