package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"
)

// Plugin is a config management plugin, which a cluster runs as a sidecar of the repo-server.
type Plugin struct {
	// Config is the content of plugin.yaml.
	Config string
	// Path lists folders to search for the plugin's commands, before the sandbox's own.
	Path []string
	// Env holds more NAME=value pairs for the plugin's commands.
	Env []string
}

// StartPlugin runs argocd-cmp-server for a plugin, and returns once the
// repo-server can reach it. It runs until stop is called or the sandbox stops.
func (s *Sandbox) StartPlugin(ctx context.Context, plugin Plugin) (stop func(), err error) {
	name, err := pluginName(plugin.Config)
	if err != nil {
		return nil, err
	}
	c, socket := Component("plugin-"+name), s.path("plugins", name+".sock")
	if accepts("unix", socket)(ctx) == nil {
		return nil, fmt.Errorf("plugin %q is already running: give this one another name", name)
	}
	dir, err := os.MkdirTemp(s.path("tmp"), "plugin-")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "plugin.yaml"), []byte(plugin.Config), 0o600); err != nil {
		return nil, err
	}
	path := strings.Join(slices.Concat(plugin.Path, []string{s.searchPath()}), string(os.PathListSeparator))
	p, err := s.launch(c, recipe{
		program: "argocd",
		args:    []string{"--config-dir-path=" + dir},
		env:     slices.Concat(s.argoEnv("argocd-cmp-server"), []string{"PATH=" + path, "ARGOCD_CMP_WORKDIR=" + dir}, plugin.Env),
	})
	if err != nil {
		return nil, err
	}
	stop = sync.OnceFunc(func() {
		p.kill()
		// The repo-server would go on trying a dead socket whenever it looks for a plugin.
		_ = os.Remove(socket)
	})
	if err := awaitReady(ctx, c, p, accepts("unix", socket)); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// pluginName returns the name by which an Application selects the plugin.
func pluginName(config string) (string, error) {
	var parsed struct {
		Metadata struct{ Name string }
		Spec     struct{ Version string }
	}
	if err := yaml.Unmarshal([]byte(config), &parsed); err != nil {
		return "", fmt.Errorf("read plugin.yaml: %w", err)
	}
	name := parsed.Metadata.Name
	if parsed.Spec.Version != "" {
		name += "-" + parsed.Spec.Version
	}
	return name, checkNames("plugin", name, nil)
}
