package git

import (
	"errors"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// The answers that mean no. An error that is no answer at all is commit.ErrUnavailable.
// Any other needs a person, such as a refused credential or a repository that is too large.
var (
	// ErrNoSuchRef means that the server has listed all its refs, and none has that name.
	ErrNoSuchRef = errors.New("no such branch, tag or ref")
	// ErrNoSuchCommit means that the server has said that it lacks a commit, or has sent all its history without it.
	ErrNoSuchCommit = errors.New("no such commit")
)

// kindError is an error of a kind that callers tell apart, with a message of its own.
type kindError struct {
	kind    error
	message string
}

func (e kindError) Error() string { return e.message }
func (e kindError) Unwrap() error { return e.kind }

func unavailable(message string) error { return kindError{commit.ErrUnavailable, message} }

// errBadCredential is the kind of an error in a mounted credential's own files.
var errBadCredential = errors.New("the credential cannot be used")
