package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var (
	// setWithTeams has labels that a generator may leave empty.
	setWithTeams = strings.Replace(plainSet, "labels: {", `labels: {team: "{{team}}", addon: "{{addon}}", `, 1)
	checkedDev   = classRule("all", "changes: [any], groupBy: [addon], waves: [{name: dev, matchLabels: {env: dev}, checks: [smoke]}, {name: prod}]")
	smoke        = ruleOf("Check", "smoke", "endpoint: tests, http: {path: '/{{ .labels.team }}'}")
)

func freezeUntil(day string) string {
	return ruleOf("Freeze", "holidays", "from: '2026-12-23T00:00:00Z', until: '2026-12-"+day+"T00:00:00Z'")
}

func expectOne(t *testing.T, problems problem.List, want string) {
	t.Helper()
	if len(problems) != min(len(want), 1) || !strings.Contains(fmt.Sprint(problems), want) {
		t.Errorf("got %v, want %q", problems, want)
	}
}

func TestApplicationsNeedTheLabelsOfTheirGroupAndTheirChecks(t *testing.T) {
	result := compiled(t, setWithTeams, checkedDev, smoke)
	for want, labels := range map[string][2]string{
		"": {"addon: dns, team: a", "addon: dns"},
		`"addon", which is missing or empty on prod.`: {"addon: dns, team: a", "addon: ''"},
		`"team", which is missing or empty on dev.`:   {"addon: dns", "addon: dns"},
	} {
		expectOne(t, preview.CheckPlacement(result, []document.Document{
			parse(t, "metadata: {name: dev, labels: {env: dev, "+labels[0]+"}}"), parse(t, "metadata: {name: prod, labels: {"+labels[1]+"}}"),
		}), want)
	}
}

func TestACheckNeedsAnAgentWithItsEndpoint(t *testing.T) {
	result := compiled(t, setWithTeams, checkedDev, smoke)
	for want, endpoints := range map[string][]string{
		"": {"metrics", "tests"},
		"Warning: rules[1]: Endpoint was not checked": nil,
		"Error: rules[1]: No agent has this endpoint": {},
		`Did you mean "test"?`:                        {"test"},
	} {
		expectOne(t, preview.CheckEndpoints(result, endpoints), want)
	}
}

func TestLosingACheckOrAFreezeIsAWarningWhileChangesArePending(t *testing.T) {
	live := compiled(t, setWithTeams, checkedDev, smoke, freezeUntil("27")).Document
	waiting := comparedAt(newChart, "OutOfSync").deployed(first).listing(rule.ChangeChartVersion).Document
	for want, rules := range map[string][]string{
		"":                                     {checkedDev, smoke, freezeUntil("28")},
		"the wait for other groups":            {strings.Replace(checkedDev, `["addon"]`, `["team"]`, 1), smoke, freezeUntil("27")},
		`changes freeze "holidays".`:           {checkedDev, smoke, freezeUntil("26")},
		`changes check "smoke" of wave "dev".`: {anyChange, freezeUntil("27")},
		`"dev", freeze "holidays". Changes are pending for web`: {anyChange},
	} {
		proposal := preview.Proposal{Live: live, Result: compiled(t, setWithTeams, rules...)}
		expectOne(t, proposal.ReportGates([]document.Document{waiting}), want)
		expectOne(t, proposal.ReportGates([]document.Document{comparedAt(first, "Synced").listing().Document}), "")
	}
}

func TestTheForecastNamesAFreeze(t *testing.T) {
	proposal := preview.Proposal{Result: compiled(t, plainSet, freezeUntil("27"))}
	expectOne(t, proposal.Report(nil, []document.Document{comparedAt(first, "OutOfSync").Document}), `until 2026-12-27T00:00:00Z, freeze "holidays" delays`)
}
