// Command showcase runs a lively fleet on the sandbox, and the dashboard, until it is interrupted.
// Run it from the root of the repository, after `make build`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/argosync/terraform-provider-argosync/dev/browser"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
)

const cliPath = "bin/argosync"

func main() {
	clusters := flag.Int("clusters", 5, "how many clusters each of the four add-ons is on; with 0 there is only the set web")
	screenshots := flag.String("screenshots", "", "write a picture of each page to this folder, and end")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *clusters, *screenshots)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "showcase:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, clusters int, screenshots string) (err error) {
	s, err := sandbox.Start(ctx, sandbox.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	endpoints := filepath.Join(s.Dir(), "endpoints.yaml")
	if err := os.WriteFile(endpoints, fmt.Appendf(nil, "tests: {url: %q}\n", s.ChartURL()), 0o600); err != nil {
		return err
	}
	agent, err := s.StartAgent(ctx, cliPath, "--endpoints="+endpoints)
	if err != nil {
		return err
	}
	defer agent.Kill()
	if err := (&fleet{Sandbox: s, clusters: clusters}).enliven(ctx); err != nil {
		return errors.Join(err, agent.Err())
	}
	dashboard, err := s.StartDashboard(ctx, cliPath)
	if err != nil {
		return err
	}
	defer dashboard.Kill()
	if screenshots != "" {
		return photograph(ctx, dashboard, screenshots, clusters > 0)
	}
	fmt.Printf("\nThe dashboard is at\n\n  %s\n\nFor the CLI, run: . %s\nPress Ctrl-C to stop.\n", dashboard.URL, s.EnvFile())
	<-ctx.Done()
	return nil
}

func photograph(ctx context.Context, dashboard *sandbox.Dashboard, folder string, hasAddons bool) error {
	pages := map[string]string{
		"fleet": "/", "versions": "/versions", "history": "/history", "set": "/set/argocd/web",
		"application": "/application/argocd/web-prod", "action": "/set/argocd/web/approve?wave=prod",
	}
	if hasAddons {
		pages["groups"] = "/set/argocd/addons"
	}
	tab, err := browser.Start(ctx)
	if err != nil {
		return err
	}
	defer tab.Close()
	if err := errors.Join(os.MkdirAll(folder, 0o750), tab.Open(dashboard.URL), tab.Open(dashboard.Origin+pages["application"])); err != nil {
		return err
	}
	for _, look := range browser.Looks {
		for name, path := range pages {
			if err := errors.Join(tab.Show(look), tab.Open(dashboard.Origin+path)); err != nil {
				return err
			}
			picture, err := tab.Screenshot()
			if err = errors.Join(err, os.WriteFile(filepath.Join(folder, name+"-"+look.Name+".png"), picture, 0o600)); err != nil {
				return err
			}
		}
	}
	return nil
}
