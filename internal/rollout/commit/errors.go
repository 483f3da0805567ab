package commit

import "errors"

// ErrUnavailable is in the error of a Repositories that could not find out, as after a timeout, a 503 or a cut reply.
// It says nothing about a commit or a branch, and the same question may get an answer later with nothing corrected.
var ErrUnavailable = errors.New("the repository is unavailable")
