// Package deploy embeds the agent's manifests, so that the sandbox runs it under the roles that users install.
package deploy

import _ "embed"

var (
	//go:embed namespace.yaml
	namespace string
	//go:embed rbac.yaml
	rbac string
	//go:embed people.yaml
	people string
)

// Roles returns the agent's namespace, its account and roles, and the roles for people.
func Roles() string { return namespace + "---\n" + rbac + "---\n" + people }

//go:embed notifications.yaml
var notifications string

// Notifications returns the patch that adds argosync's triggers and templates to argocd-notifications-cm.
func Notifications() string { return notifications }
