package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/order"
)

func newOrderPluginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "plugin",
		Short: "Render and order the current folder, as Argo CD's config management plugin",
		Long: `Renders the current folder with Helm or Kustomize, or reads its manifests, and prints them with
sync waves. Argo CD runs it with the Application's settings in the environment.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return runOrderPlugin(command) },
	}
}

func runOrderPlugin(command *cobra.Command) error {
	settings, invalid := order.ParseParameters([]byte(cmp.Or(os.Getenv("ARGOCD_APP_PARAMETERS"), "[]")))
	if invalid.HasError() {
		return invalid.Err()
	}
	manifests, err := renderFolder(command.Context(), settings)
	if err != nil {
		return err
	}
	result, problems := order.Manifests(manifests, settings.Rules, os.Getenv("ARGOCD_APP_NAMESPACE"))
	if err := printProblems(command, problems); err != nil {
		return err
	}
	// Argo CD takes a stream that starts with a brace for JSON throughout.
	_, err = io.WriteString(command.OutOrStdout(), "---\n"+strings.Join(result.Texts, "\n---\n"))
	return err
}

// renderFolder picks the tool as Argo CD would.
func renderFolder(ctx context.Context, settings order.PluginSettings) ([]yamlfile.Input, error) {
	isKustomize := slices.ContainsFunc([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, fileExists)
	if !isKustomize && fileExists("Chart.yaml") {
		return renderChart(ctx, settings)
	}
	if settings.ReleaseName != "" || settings.Values != "" || len(settings.ValueFiles) > 0 || settings.SkipCRDs {
		return nil, fmt.Errorf("the folder is not rendered with Helm: remove the Helm parameters of %s, or correct the source's path", order.PluginName)
	}
	if isKustomize {
		return runRenderer(ctx, "kustomize", "build", ".")
	}
	return readDirectory(settings.Recurse)
}

// readDirectory takes every file that Argo CD would, since it would prune the objects of one that is passed over.
func readDirectory(recurse bool) ([]yamlfile.Input, error) {
	paths, err := filesIn(".", func(entry fs.DirEntry) bool { return recurse || !entry.IsDir() })
	if err != nil {
		return nil, err
	}
	var inputs []yamlfile.Input
	for _, path := range paths {
		if filepath.Ext(path) == ".jsonnet" {
			return nil, fmt.Errorf("%s does not render Jsonnet: move %s to a source of its own", order.PluginName, path)
		}
		if !isYAMLOrJSON(path) {
			continue
		}
		input, err := readFromRepository(path)
		if err != nil {
			return nil, err
		}
		if !bytes.Contains(input.Data, []byte("+argocd:skip-file-rendering")) && !isOtherData(input) {
			inputs = append(inputs, input)
		}
	}
	return inputs, nil
}

// isOtherData reports whether a file is well-formed and holds no Kubernetes object.
func isOtherData(input yamlfile.Input) bool {
	file, _ := yamlfile.Read(input)
	return file != nil && !slices.ContainsFunc(file.Documents(), func(d yamlfile.Value) bool { return d.Text("kind")+d.Text("apiVersion") != "" })
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readFromRepository reads a file by its path from the source's folder, and never one outside the repository.
func readFromRepository(path string) (yamlfile.Input, error) {
	folder := filepath.Join(".", filepath.Clean("/"+os.Getenv("ARGOCD_APP_SOURCE_PATH")))
	top, err := filepath.Rel(folder, ".")
	if err != nil {
		return yamlfile.Input{}, err
	}
	if filepath.IsAbs(path) { // As in Argo CD, this starts at the top of the repository.
		folder = "."
	}
	file, err := os.OpenInRoot(top, filepath.Join(folder, path))
	if err != nil {
		return yamlfile.Input{}, fmt.Errorf("read %s from the repository: %w", path, err)
	}
	defer file.Close()
	return readInput(path, file)
}

func renderChart(ctx context.Context, settings order.PluginSettings) ([]yamlfile.Input, error) {
	// For an Application outside Argo CD's namespace, the variable reads namespace_name.
	application := os.Getenv("ARGOCD_APP_NAME")
	release := cmp.Or(settings.ReleaseName, application[strings.LastIndex(application, "_")+1:], "release-name")
	args := []string{"template", "--include-crds=" + strconv.FormatBool(!settings.SkipCRDs)}
	for flag, variable := range map[string]string{"--namespace=": "ARGOCD_APP_NAMESPACE", "--kube-version=": "KUBE_VERSION", "--api-versions=": "KUBE_API_VERSIONS"} {
		if value := os.Getenv(variable); value != "" {
			args = append(args, flag+value)
		}
	}
	scratch, err := os.MkdirTemp("", "argosync-values-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	values, err := copyValues(scratch, settings)
	if err != nil {
		return nil, err
	}
	args = slices.Concat(args, values, []string{"--", release, "."})
	rendered, err := runRenderer(ctx, "helm", args...)
	if err != nil && strings.Contains(err.Error(), "missing in charts/") {
		if _, err := runRenderer(ctx, "helm", "dependency", "build"); err != nil {
			return nil, fmt.Errorf("%w: commit the chart's dependencies to its charts folder", err)
		}
		return runRenderer(ctx, "helm", args...)
	}
	return rendered, err
}

// copyValues gives Helm files of our own, since it would read a user's path as a URL or a list.
func copyValues(scratch string, settings order.PluginSettings) ([]string, error) {
	var contents [][]byte
	for _, path := range settings.ValueFiles {
		input, err := readFromRepository(path)
		if err != nil {
			return nil, err
		}
		contents = append(contents, input.Data)
	}
	var args []string
	for i, data := range append(contents, []byte(settings.Values)) {
		path := filepath.Join(scratch, fmt.Sprintf("values-%d.yaml", i+1))
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--values="+path)
	}
	return args, nil
}

func runRenderer(ctx context.Context, program string, args ...string) ([]yamlfile.Input, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w: %s", program, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return []yamlfile.Input{{Name: "output of " + program, Data: out}}, nil
}
