package argocd

import (
	"errors"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
)

// Quoted returns what the server itself has said, which makes a failure a problem.Quoting.
func (f *failure) Quoted() string {
	switch {
	case errors.Is(f.kind, ErrUnreachable), errors.Is(f.kind, ErrUnauthenticated), errors.Is(f.kind, ErrDenied):
		return "" // The request has not come as far as its content.
	case errors.Is(f.kind, ErrRejected), errors.Is(f.kind, ErrFailed):
		_, said, _ := strings.Cut(f.message, ": ") // It follows the server's address.
		return said
	}
	return f.message
}

// withoutValuesOf hides the inline values that a refusal quotes, if the request has sent a set or an Application.
func withoutValuesOf(r request, err error) error {
	sent, _ := r.body.(Object)
	if set, isWrapped := sent["applicationSet"].(Object); isWrapped {
		sent = set
	}
	if refusal, found := errors.AsType[*failure](err); found && sent["spec"] != nil {
		refusal.message = conceal.OfSet(sent).Error(refusal)
	}
	return err
}
