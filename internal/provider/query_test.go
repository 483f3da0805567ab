package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// listSets calls the list resource as `terraform query` does, which works whatever CLI the tests have.
func (f *fleet) listSets(settings, query map[string]any) string {
	t := f.t
	server, _ := protocolServer(t)
	_, err := server.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{Config: configOf(settings)})
	must(t, err)
	stream, err := server.ListResource(t.Context(), &tfprotov6.ListResourceRequest{TypeName: "argosync_application_set", Config: configOf(query), IncludeResource: true})
	must(t, err)
	var found []string
	for result := range stream.Results {
		if len(result.Diagnostics) > 0 {
			t.Fatal(result.Diagnostics[0])
		}
		found = append(found, result.DisplayName)
	}
	return strings.Join(found, " ")
}

func TestQueryFindsSetsThatImportWithNoChange(t *testing.T) {
	f := newFleet(t)
	team := "team-" + f.name
	f.argo.CreateNamespace(t, team)
	ours := with(with(f.manual(), "metadata.labels.test", f.name), helmValues+".message", "${not} %{a template}")
	attached := with(ours, "metadata.name", f.name+"-attached")
	attached.Set(`{"version": 1, "owner": "other", "rules": []}`, "metadata", "annotations", attach.Annotation)
	unlabelled := with(f.manual(), "metadata.name", f.name+"-other")
	f.argo.MustApply(t, strings.Join([]string{ours.YAML(), with(ours, "metadata.namespace", team).YAML(), attached.YAML(), unlabelled.YAML()}, "---\n"))
	f.awaitAPI("argocd", f.name+"-other")
	before := f.live()

	for _, settings := range []map[string]any{
		{"server_addr": f.argo.Address(), "cert_file": f.argo.CAFile(), "auth_token": f.argo.Token()},
		{"core": true, "kubernetes": []any{map[string]any{"config_path": f.argo.Kubeconfig()}}},
	} {
		equal(t, "the labelled sets", f.listSets(settings, map[string]any{"selector": "test=" + f.name}), fmt.Sprintf("argocd/%s %s/%[1]s", f.name, team))
		equal(t, "the team's sets", f.listSets(settings, map[string]any{"namespace": team}), team+"/"+f.name)
	}

	// Each CLI imports in the newest way that it has.
	w := newWorkspace(t, f.provider())
	setBy, attachmentBy := fmt.Sprintf("id = %q", unlabelled.Name()), fmt.Sprintf(`id = "ApplicationSet/%s"`, attached.Name())
	if w.isTerraform("1.12") {
		setBy = fmt.Sprintf("identity = { name = %q }", unlabelled.Name())
		attachmentBy = fmt.Sprintf(`identity = { kind = "ApplicationSet", name = %q }`, attached.Name())
	}
	const importing = "import {\nto = %s\n%s\n}\n"
	w.write("main.tf", f.attach(document.KindApplicationSet, attached.Name(), "rules = []")+setResource(unlabelled.YAML())+
		fmt.Sprintf(importing, attachmentAddress, attachmentBy)+fmt.Sprintf(importing, address, setBy))
	imports := 2
	if w.isTerraform("1.14") {
		w.write("sets.tfquery.hcl", strings.NewReplacer("team=a", "test="+f.name, `"argocd"`, fmt.Sprintf("%q", team)).Replace(examplesIn(t, "list-resources/argosync_application_set")))
		w.run("query", "-generate-config-out=found.tf")
		imports++
	}
	if output, want := w.run("apply", "-auto-approve"), fmt.Sprintf("%d imported, 0 added", imports); !strings.Contains(output, want) {
		t.Errorf("apply does not say %q:\n%s", want, output)
	}
	w.mustPlanNothing()
	equal(t, "what changed", changedPaths(before, f.live()), "")
}
