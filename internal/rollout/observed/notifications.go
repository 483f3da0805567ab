package observed

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// TriggerPrefix begins the name of each of argosync's triggers in Argo CD's notifications controller.
const TriggerPrefix = "on-argosync-"

// isNoticeTrigger is true of argosync's triggers but for the one that every Application fires by itself.
func isNoticeTrigger(name string) bool {
	return strings.HasPrefix(name, TriggerPrefix) && name != TriggerPrefix+"deployed"
}

// The annotations of that controller.
const (
	subscribePrefix     = "notifications.argoproj.io/subscribe."
	subscriptionsPrefix = "notifications.argoproj.io/subscriptions"
	notifiedAnnotation  = "notified.notifications.argoproj.io"
)

// Subscription has the messages of one trigger sent to one destination, which is a service, a colon and a recipient.
type Subscription struct{ Trigger, Destination string }

// SubscriptionsOf returns those to the triggers of notices that an Application or an AppProject names in its annotations.
// There may be more in the controller's own settings, which the agent cannot read.
func SubscriptionsOf(object document.Document) []Subscription {
	var found []Subscription
	add := func(trigger, service, recipient string) {
		if isNoticeTrigger(trigger) {
			found = append(found, Subscription{trigger, service + ":" + recipient})
		}
	}
	for key, value := range object.Object("metadata", "annotations") {
		text, _ := value.(string)
		if name, isOne := strings.CutPrefix(key, subscribePrefix); isOne {
			if parts := strings.Split(name, "."); len(parts) > 1 {
				for _, recipient := range recipientsIn(text) {
					add(parts[0], parts[1], recipient)
				}
			}
		} else if strings.HasPrefix(key, subscriptionsPrefix) && strings.Contains(text, TriggerPrefix) {
			readSubscriptionList(text, add)
		}
	}
	slices.SortFunc(found, func(a, b Subscription) int {
		return strings.Compare(a.Trigger+a.Destination, b.Trigger+b.Destination)
	})
	return found
}

// recipientsIn reads a list with semicolons. An empty text is the one nameless recipient of a webhook.
func recipientsIn(text string) []string {
	if text == "" {
		return []string{""}
	}
	recipients := strings.Split(text, ";")
	for i := range recipients {
		recipients[i] = strings.TrimSpace(recipients[i])
	}
	return slices.DeleteFunc(recipients, func(recipient string) bool { return recipient == "" })
}

// A list of subscriptions is read only within these bounds, since its triggers and its recipients multiply.
const (
	maxSubscriptionListBytes = 8 << 10
	maxListedSubscriptions   = 100
)

func readSubscriptionList(text string, add func(trigger, service, recipient string)) {
	var list []struct {
		Trigger      []string
		Destinations []struct {
			Service    string
			Recipients []string
		}
	}
	if len(text) > maxSubscriptionListBytes || yaml.Unmarshal([]byte(text), &list) != nil {
		return
	}
	count := 0
	for _, entry := range list {
		for _, trigger := range entry.Trigger {
			for _, destination := range entry.Destinations {
				for _, recipient := range destination.Recipients {
					if count++; count > maxListedSubscriptions {
						return
					}
					add(trigger, destination.Service, recipient)
				}
			}
		}
	}
}

// Delivery is the controller's note on an Application that it has sent a message.
type Delivery struct {
	Subscription
	// Condition is the position, in the trigger, of the condition that has fired.
	Condition int
	// Notice is the ID of a notice, where the trigger has that as its oncePer. Otherwise it is zero.
	Notice int64
	// At is in seconds, by the controller's clock.
	At int64
}

// notifiedKey matches [oncePer:][namespace:]trigger:[condition].hash:service:recipient. A notice's ID is a time in milliseconds.
var notifiedKey = regexp.MustCompile(`^(?:(\d{13}):)?(?:[^:\[]+:)?([^:\[]+):\[(\d+)\]\.[^:]*:(.*)$`)

// deliveriesOf returns those that may be of notices. The notes of a trigger with another oncePer can be many, and are left out.
func deliveriesOf(application document.Document) []Delivery {
	text := application.Annotation(notifiedAnnotation)
	var notes map[string]int64
	if text == "" || json.Unmarshal([]byte(text), &notes) != nil {
		return nil
	}
	var found []Delivery
	for _, key := range slices.Sorted(maps.Keys(notes)) {
		if parts := notifiedKey.FindStringSubmatch(key); parts != nil && (parts[1] != "" || isNoticeTrigger(parts[2])) {
			notice, _ := strconv.ParseInt(parts[1], 10, 64)
			condition, _ := strconv.Atoi(parts[3])
			found = append(found, Delivery{Subscription{parts[2], parts[4]}, condition, notice, notes[key]})
		}
	}
	return found
}

// SubscriptionsWith returns those of the Application and of its project, given those of each project. The caller must not edit the list.
func (a *Application) SubscriptionsWith(ofProjects map[string][]Subscription) []Subscription {
	ofProject := ofProjects[a.Desired.Project]
	switch {
	case len(ofProject) == 0:
		return a.Subscriptions
	case len(a.Subscriptions) == 0:
		return ofProject
	}
	return slices.Concat(a.Subscriptions, ofProject)
}
