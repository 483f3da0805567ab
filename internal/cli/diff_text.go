package cli

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
)

func diffLines(r operate.DiffReport, drift bool) []string {
	var lines []string
	switch {
	case drift && len(r.Objects) == 0:
		lines = append(lines, r.Application+" has no known drift.")
	case drift:
		lines = append(lines, r.Application+" differs from its last deployment (deployed -> live):")
	case r.LacksBaseline:
		lines = append(lines, "It is not known what "+r.Application+" has deployed. A sync in Argo CD would run its hooks, and make any changes below.")
	case len(r.Pending) == 0 && len(r.Objects) > 0:
		lines = append(lines, r.Application+" has objects that it no longer renders, and that are not pruned:")
	case len(r.Pending) == 0 && r.Note != "":
		lines = append(lines, "It is not known what "+r.Application+" has pending.")
	case len(r.Pending) == 0:
		lines = append(lines, r.Application+" has nothing pending.")
	default:
		lines = append(lines, r.Application+" has pending:")
		for _, change := range r.Pending {
			mode := "automatic"
			if change.Held {
				mode = "held"
			}
			lines = append(lines, fmt.Sprintf("  %-9s  %s", mode, change.Summary))
			for _, file := range change.Files {
				lines = append(lines, fmt.Sprintf("  %-9s    %s", "", file))
			}
		}
		if len(r.Objects) > 0 && r.IsRemoval() {
			lines = append(lines, "", "These objects go with the Application:")
		} else if len(r.Objects) > 0 {
			lines = append(lines, "", "A sync in Argo CD would make these changes:")
		}
	}
	for _, object := range r.Objects {
		lines = append(lines, objectLines(object)...)
	}
	if r.Note != "" {
		lines = append(lines, "", r.Note)
	}
	return lines
}

func objectLines(d operate.ObjectDiff) []string {
	heading := fmt.Sprintf("  %s: %s", d.Object, d.Change)
	if d.Change == operate.ObjectChanged && len(d.Fields) == 0 {
		heading += ", in fields that cannot be known"
	}
	lines := []string{heading}
	for _, field := range d.Fields {
		lines = append(lines, "    "+field.Pointer+": "+diff.Arrow(field))
	}
	if d.Message != "" {
		lines = append(lines, "    not repaired: "+d.Message)
	}
	return lines
}
