// Command terraform-provider-argosync serves the argosync provider to Terraform and OpenTofu.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/argosync/terraform-provider-argosync/internal/provider"
)

// version is set by the linker in a release.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "run for a debugger, and print the TF_REATTACH_PROVIDERS to use")
	flag.Parse()

	options := providerserver.ServeOpts{Address: "registry.terraform.io/argosync/argosync", Debug: *debug, ProtocolVersion: 6}
	if err := providerserver.Serve(context.Background(), provider.New(version), options); err != nil {
		log.Fatal(err)
	}
}
