package provider

import (
	"errors"

	"github.com/argosync/terraform-provider-argosync/internal/apply"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// connection gives a resource or a data source the provider's Argo CD.
type connection struct {
	// server is nil while the provider's settings are not known.
	server *apply.Server
	// sets, attachments and enrollments have what this command does with the resources of each type.
	sets, attachments, enrollments *claims
}

func newConnection(server *apply.Server) connection {
	return connection{server: server, sets: newClaims(), attachments: newClaims(), enrollments: newClaims()}
}

func (c *connection) configure(providerData any) {
	*c = newConnection(nil)
	if shared, configured := providerData.(connection); configured {
		*c = shared
	}
}

// What keeps plan from making its checks.
var (
	errUnknownSettings = errors.New("the provider's settings are not known yet")
	errUnknownInputs   = errors.New("some of its arguments are not known yet")
)

func unknownSettings() problem.List {
	return problem.Failure(nil, "Provider settings are unknown",
		"The provider block depends on values that are not known yet. Apply what it depends on first, with -target.")
}
