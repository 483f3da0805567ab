package manifest

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Likeness is what is known of whether two revisions of an Application's sources deploy the same. Records keep it.
type Likeness string

// The likenesses.
const (
	// Unknown means that nobody has found out. It is neither a yes nor a no.
	Unknown Likeness = ""

	// Different means that the renders differ in a field that is not random.
	Different Likeness = "different"
	// Equal means that the renders are the same, and hide nothing.
	Equal Likeness = "equal"
	// EqualButSecrets means that the renders are the same, and have masks in place of the values of Secrets.
	// Argo CD compares those values with the cluster.
	EqualButSecrets Likeness = "equalButSecrets"
	// Blind means that the renders show no difference, and could hide one that nothing else would show:
	// in a random field, or in a Secret that Argo CD does not compare.
	Blind Likeness = "blind"
	// Unrendered means that there are no renders to compare.
	Unrendered Likeness = "unrendered"

	// Unread means that Git has no edit of a file that the sources read.
	Unread Likeness = "unread"
	// Edited means that it has one.
	Edited Likeness = "edited"
)

// IsSame reports whether both revisions are shown to deploy the same.
func (l Likeness) IsSame() bool { return l == Equal || l == Unread }

// IsChange reports whether one revision is shown to be a change from the other.
func (l Likeness) IsChange() bool { return l == Different || l == Edited }

// Deployed leaves out what Argo CD never creates, such as Helm's test Pods, whose names are often random.
func (r Render) Deployed() Render {
	return slices.DeleteFunc(slices.Clone(r), func(object document.Document) bool { return !IsDeployed(object) })
}

// LikenessToItself says how much it proves that another render is the same as this one.
func (r Render) LikenessToItself() Likeness {
	likeness := Equal
	for _, object := range r {
		switch {
		case !isMaskedSecret(object):
		case IsHook(object):
			return Blind
		default:
			likeness = EqualButSecrets
		}
	}
	return likeness
}

func isMaskedSecret(object document.Document) bool {
	return ObjectOf(object).IsSecret() && len(object.Object("data"))+len(object.Object("stringData")) > 0
}
