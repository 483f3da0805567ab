package rule_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestApprovalMeansOneChartOrRepository(t *testing.T) {
	commit := strings.Repeat("a", 40)
	at := func(url, chart, revision string) rule.Artifact {
		return rule.Artifact{Origin: rule.Origin{RepoURL: url, Chart: chart}, Revision: revision}
	}
	all := map[string]rule.Artifact{
		"dns":      at("https://me:secret@charts.example.com", "dns", "1.1.0"),
		"dns/":     at("https://me:secret@charts.example.com/", "dns", "1.1.0"),
		"mesh":     at("https://charts.example.com", "mesh", "1.1.0"),
		"old-mesh": at("https://charts.example.com", "mesh", "1.0.0"),
		"coredns":  at("https://charts.example.com", "coredns", "1.1.0"),
		"fork-dns": at("https://fork.example.com", "dns", "1.1.0"),
		"oci":      at("oci://registry.example.com/web", "", "sha256:"+strings.Repeat("b", 64)),
		"git":      at("https://git.example.com/team/web.git", "", commit),
		"GIT":      at("https://git.example.com/Team/web", "", commit),
		"fork":     at("https://git.example.com/fork/web.git", "", commit),
		"values":   at("https://git.example.com/team/values.git", "", strings.Repeat("c", 40)),
	}
	const ambiguous = "Approval is ambiguous"
	for _, c := range []struct{ source, deployed, approved, warning string }{
		{"", "dns dns/ values", "dns dns/", ""},
		{"", "dns git values", "dns git", ""},
		{"", "git GIT", "git GIT", ""},
		{"", "dns mesh", "", ambiguous},
		{"", "dns old-mesh", "", ambiguous},
		{"", "dns oci", "", ambiguous},
		{"", "dns fork-dns git", "git", ambiguous},
		{"", "git fork", "", ambiguous},
		{"dns", "dns mesh coredns git", "dns", ""},
		{"dns", "dns fork-dns", "", ambiguous},
		{"fork.example.com/dns", "dns fork-dns", "fork-dns", ""},
		{"https://fork.example.com", "dns fork-dns", "fork-dns", ""},
		{"charts.example.com", "dns mesh", "", ambiguous},
		{"team/web", "git fork dns", "git", ""},
		{"dsn", "dns", "", "Approval has no effect"},
	} {
		names := strings.Fields(c.deployed)
		written := rule.Approval{Wave: "prod", Source: c.source, Revisions: []string{"1.1.0", commit}}
		approvals := rule.ApprovalsOf([]rule.Approval{written}, func(string) (deployed []rule.Artifact) {
			for _, name := range names {
				deployed = append(deployed, all[name])
			}
			return deployed
		})
		var approved []string
		for _, name := range names {
			if approvals.Of("prod", all[name]) != nil {
				approved = append(approved, name)
			}
			if approvals.Of("dev", all[name]) != nil {
				t.Errorf("%+v approves %s for another wave", c, name)
			}
		}
		problems := approvals.Check(func(rule.Rule) problem.Path { return nil })
		text := fmt.Sprint(problems)
		if strings.Join(approved, " ") != c.approved || len(problems) != min(len(c.warning), 1) || !strings.Contains(text, c.warning) || strings.Contains(text, "secret") {
			t.Errorf("%+v approves %q, with %s", c, approved, text)
		}
	}
}

func TestSourceOfAnApprovalIsANameWithoutCredentials(t *testing.T) {
	for source, valid := range map[string]bool{
		"dns": true, "git@example.com:team/web.git": true, "ssh://git@example.com/team/web": true,
		"two words": false, "*": false, "https://me:secret@example.com/web": false, "https://secret@example.com/web": false,
	} {
		problems := rule.Validate(&rule.Approval{Meta: rule.Meta{Name: "go"}, Wave: "prod", Source: source, Revisions: []string{"1.1.0"}})
		if problems.HasError() == valid || strings.Contains(fmt.Sprint(problems), "secret") {
			t.Errorf("%q gives %v", source, problems)
		}
	}
}
