package change

import "slices"

// A mark names content exactly, as an ID does, and in the same way for every Application that takes it, as a Key does.
// Two changes are the same if they share one. The ledger keeps marks, so those of a change never change.
// Some are digests of Helm values, so none is shown.

// Mark is that of a chart version or a commit. It is empty for any other key, since two edits can share one.
func (k Key) Mark() string {
	if k.Revision == "" {
		return ""
	}
	return k.Origin + "@" + k.Revision
}

// Mark is that of the source's revision.
func (s Source) Mark() string { return Key{Origin: s.Name(), Revision: s.Revision}.Mark() }

// Marks lists those of the change. A first deployment and a render have none, since they belong to one Application.
func (c Change) Marks() []string {
	switch {
	case c.Key() == CreateKey, c.Part == Content:
		return nil
	case c.Part == ChartVersion:
		return []string{c.Key().Mark()}
	}
	marks := append(c.RejectionIDs(), c.Key().Mark(), c.values)
	slices.Sort(marks)
	return slices.DeleteFunc(slices.Compact(marks), func(mark string) bool { return mark == "" })
}

// Marks lists those of the changes that the inputs have, as far as inputs alone tell them.
func (in Inputs) Marks() []string {
	marks := in.IDs()
	for _, source := range in.Sources {
		marks = append(marks, source.Mark())
	}
	return marks
}

// Subject is the key without what the change sets. Changes with one subject take each other's place.
func (k Key) Subject() Key { return Key{Part: k.Part, Origin: k.Origin} }
