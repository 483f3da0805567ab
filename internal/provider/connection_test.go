package provider_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
)

func (f *fleet) createsASet() {
	f.t.Helper()
	f.run(resource.TestStep{Config: f.config(f.manual()), Check: then(func() { equal(f.t, "the set's name", f.live().Name(), f.name) })})
	f.mustNotExist()
}

func TestUsernameAndPassword(t *testing.T) {
	f := newFleet(t)
	f.connection = f.endpoint() + fmt.Sprintf("username = \"admin\"\npassword = %q\n", f.argo.AdminPassword())
	f.createsASet()
}

func TestLocalConfigAndContext(t *testing.T) {
	f := newFleet(t)
	path := filepath.Join(t.TempDir(), "config")
	config := fmt.Sprintf(`
current-context: other
contexts: [{name: other, server: "127.0.0.1:1", user: other}, {name: sandbox, server: %[1]q, user: sandbox}]
servers: [{server: "127.0.0.1:1"}, {server: %[1]q, insecure: true}]
users: [{name: other}, {name: sandbox, auth-token: %[2]q}]
`, f.argo.Address(), f.argo.Token())
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	f.connection = fmt.Sprintf("use_local_config = true\nconfig_path = %q\ncontext = \"sandbox\"\n", path)
	f.createsASet()
}

func TestCoreRollsOutATemplatedProjectAndRemovesMetadata(t *testing.T) {
	f := newFleet(t)
	f.useCore()
	line, waves := f.watch(), class("any", "dev", "prod")
	set := with(with(f.manifest("dev", "prod"), "spec.template.spec.project", `{{ "default" }}`), "metadata.labels.team", "a")
	f.run(
		resource.TestStep{Config: waves + f.config(with(set, "spec.fromTheFuture", true), useClass), ExpectError: saying("would drop a field", "spec.fromTheFuture")},
		resource.TestStep{PreConfig: f.mustNotExist, Config: class("any", "dev") + f.config(set, useClass), ExpectError: saying("in no wave", f.name+"-prod")},
		resource.TestStep{Config: waves + f.config(set, useClass, wait), Check: then(func() { line.expect(inOrder("dev", "prod")...) })},
		resource.TestStep{
			PreConfig: func() { f.patch(`{"metadata": {"labels": {"theirs": "x"}}}`) },
			Config:    waves + f.config(with(set, "metadata.labels", nil), useClass),
			Check:     then(func() { equal(t, "the labels", string(f.live().Object("metadata", "labels").JSON()), `{"theirs":"x"}`) }),
		},
	)
}

func TestUnknownSettingsPutChecksOffUntilApply(t *testing.T) {
	f := newFleet(t)
	cluster := fmt.Sprintf("resource \"terraform_data\" \"cluster\" {\ninput = %q\n}\n", f.argo.Address())
	f.connection = fmt.Sprintf("server_addr = terraform_data.cluster.output\ninsecure = true\nauth_token = %q\n", f.argo.Token())
	f.run(resource.TestStep{
		Config: cluster + f.config(f.manual("dev"), `labels = { team = "a" }`),
		ConfigPlanChecks: plans(plancheck.ResourceActionCreate,
			plancheck.ExpectKnownValue(address, tfjsonpath.New("patch"), knownvalue.StringRegexp(saying("team: a")))),
		Check: f.warned("Checks wait for apply", "not known yet", "each Application is in one wave"),
	})
}

func TestUnknownInputMakesOutputsUnknown(t *testing.T) {
	f := newFleet(t)
	config := `
resource "terraform_data" "limit" { input = 2 }
resource "argosync_termination_rule" "late" {
  name  = "late"
  retry = { limit = terraform_data.limit.output }
}
resource "argosync_drift_policy" "early" {
  name = "early"
  mode = "correct"
}
`
	f.run(resource.TestStep{
		Config: config + f.config(f.manifest(), "rules = [argosync_drift_policy.early.rule, argosync_termination_rule.late.rule]", `enforcement = "native"`),
		ConfigPlanChecks: plans(plancheck.ResourceActionCreate,
			plancheck.ExpectUnknownValue(address, tfjsonpath.New("patch")),
			plancheck.ExpectUnknownValue(address, tfjsonpath.New("summary")),
			plancheck.ExpectUnknownValue(address, tfjsonpath.New("needs_agent"))),
		Check: resource.TestMatchResourceAttr(address, "patch", saying("selfHeal: true", "limit: 2")),
	})
}

func TestServerThatNeverAnswersFailsWithAdvice(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	s := &session{t: t}
	provider := fmt.Sprintf("provider \"argosync\" {\nserver_addr = %q\nauth_token = \"token\"\nrequest_timeout = \"300ms\"\n}\n", silent.Addr())
	s.run(resource.TestStep{
		Config:      provider + setResource(setManifest("web").YAML()),
		ExpectError: saying("Cannot reach Argo CD", "did not answer in time", "server_addr", "request_timeout"),
	})
	if err := s.warned("Checks wait for apply", "did not answer in time")(nil); err != nil {
		t.Error(err)
	}
}
