package observed

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

// Meta is what Applications and sets have in common.
type Meta struct {
	Name            Name
	UID             string
	ResourceVersion string
	Labels          map[string]string
	CreatedAt       time.Time
	Deleting        bool
	// Refreshing is true from a request to refresh until Argo CD has done so.
	Refreshing bool
	// Error is why Argo CD cannot compare the Application, or generate from the set.
	Error string
	// TooLarge is true if only a part of the object has been read, so that nothing may be concluded from the rest.
	TooLarge bool
	// Policy is the encoded policy. It is empty on a generated Application, whose own copy is not trusted.
	Policy string
	// StatusText is the status annotation. It serves only to avoid writing it again.
	StatusText string
	// Subscriptions and Deliveries are those of the notices in it.
	Subscriptions []Subscription
	Deliveries    []Delivery
}

func metaOf(object document.Document, refreshAnnotation string) Meta {
	return Meta{
		Name:            Name{object.Namespace(), object.Name()},
		UID:             object.Text("metadata", "uid"),
		ResourceVersion: object.Text("metadata", "resourceVersion"),
		Labels:          object.TextMap("metadata", "labels"),
		CreatedAt:       timeAt(object, "metadata", "creationTimestamp"),
		Deleting:        object.Text("metadata", "deletionTimestamp") != "",
		Refreshing:      object.Get("metadata", "annotations", refreshAnnotation) != nil,
		TooLarge:        object.Bool(tooLargeMark),
		Policy:          policy.TextOf(object),
		StatusText:      object.Annotation(policy.StatusAnnotation),
		Subscriptions:   SubscriptionsOf(object),
		Deliveries:      deliveriesOf(object),
	}
}
