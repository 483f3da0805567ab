package argocd

import (
	"errors"
	"strings"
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
