package cli

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/url"
	"path"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/dashboard"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

type dashboardOptions struct {
	cluster           clusterFlags
	argo              argoFlags
	listen, argoCDURL string
	showValues        bool
}

func newDashboardCommand() *cobra.Command {
	var o dashboardOptions
	command := &cobra.Command{
		Use:   "dashboard",
		Short: "See every rollout in a browser, and act on it",
		Long: `Serves a web page on loopback until it is interrupted, and prints its URL. The page acts with your own
Kubernetes rights, so keep the URL to yourself: it has a token. Fields of differences come from the
Argo CD API, which ARGOCD_SERVER and ARGOCD_AUTH_TOKEN describe.`,
		Example: `  argosync dashboard
  argosync dashboard --listen 127.0.0.1:0 --argocd-url https://argocd.example.com`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	o.cluster.addTo(command)
	o.argo.addTo(command)
	command.Flags().StringVar(&o.listen, "listen", "127.0.0.1:8470", "address on loopback")
	command.Flags().StringVar(&o.argoCDURL, "argocd-url", "", "where a browser finds Argo CD, for links (default from ARGOCD_SERVER)")
	addShowValuesFlag(command, &o.showValues)
	return command
}

func (o *dashboardOptions) run(command *cobra.Command, _ []string) error {
	ctx := command.Context()
	if link, err := url.Parse(o.argoCDURL); o.argoCDURL != "" && (err != nil || link.Host == "" || link.Scheme != "https" && link.Scheme != "http") {
		return exitError{fmt.Errorf("--argocd-url %q is not a web address: write one such as https://argocd.example.com", o.argoCDURL), exitUsage}
	}
	listener, err := dashboard.Listen(ctx, o.listen)
	if err != nil {
		return exitError{fmt.Errorf("--listen: %w", err), exitUsage}
	}
	defer func() { _ = listener.Close() }()
	client, noClient := o.argo.client()
	if noClient == nil {
		defer client.Close()
	}
	options := dashboard.Options{
		ArgoCDURL:  cmp.Or(o.argoCDURL, o.argo.webURL()),
		ShowValues: o.showValues,
		Resources: func(ctx context.Context, name observed.Name) (iter.Seq[manifest.Resource], error) {
			if noClient != nil {
				return nil, noClient
			}
			return client.ManagedResources(ctx, name.Namespace, name.Name)
		},
	}
	command.PrintErrln("Reading the cluster...")
	s, err := o.cluster.open(ctx)
	if err != nil {
		return err
	}
	pages, err := dashboard.New(ctx, listener, s, options)
	if err != nil {
		return err
	}
	if err := printLines(command.OutOrStdout(), []string{pages.URL()}); err != nil {
		return err
	}
	command.PrintErrln("Open that URL in a browser. Press Ctrl-C to stop.")
	return pages.Serve(ctx)
}

// webURL is empty unless the environment names a server.
func (f *argoFlags) webURL() string {
	config, _ := f.config() // A page that needs the API says what is wrong.
	if config.ServerAddr == "" {
		return ""
	}
	address := url.URL{Scheme: "https", Host: config.ServerAddr, Path: path.Join("/", f.rootPath)}
	if f.plainText {
		address.Scheme = "http"
	}
	return address.String()
}
