package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/deploy"
)

const notificationSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-notifications-cm}
data: %s
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-notifications-secret}
`

// StartNotifications runs Argo CD's notifications controller with its own catalog of triggers, and with argosync's.
// webhooks has the URL of each service, by name.
func (s *Sandbox) StartNotifications(ctx context.Context, webhooks map[string]string) error {
	if s.attached() {
		return errAttached
	}
	catalog, err := os.ReadFile(s.programs.NotificationCatalog)
	if err != nil {
		return err
	}
	data := map[string]string{}
	for _, text := range []string{string(catalog), deploy.Notifications()} {
		var configMap struct{ Data map[string]string }
		if err := yaml.Unmarshal([]byte(text), &configMap); err != nil {
			return err
		}
		maps.Copy(data, configMap.Data)
	}
	for name, url := range webhooks {
		data["service.webhook."+name] = "url: " + url
	}
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	if err := s.Apply(ctx, fmt.Sprintf(notificationSettings, encoded)); err != nil {
		return err
	}
	return s.StartComponent(ctx, Notifications)
}
