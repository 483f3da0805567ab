package commit

import (
	"cmp"
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
)

// A committer controls all that this package reads, so the work takes its memory from the trees' budget.Share. Once that
// has an error, walks end early and files read as empty. Each exported function then returns the error, and no result.

// MaxPathBytes is the limit of Linux, where Argo CD checks a commit out.
const MaxPathBytes = 4096

// pathBytes is what is kept of each path that is read or has changed, beside a few copies of its text.
const pathBytes = 1 << 10

// keep accounts for a path that stays in a list.
func (e Entry) keep(file string) {
	_ = e.Share.Take("the list of files that the source reads", pathBytes+4*len(file)) // The share remembers it.
}

// yaml is the content of a file that is about to be decoded, or nil if that would take too much.
func (e Entry) yaml() []byte {
	if e.Share.BorrowYAML(e.Name, e.content()) != nil {
		return nil
	}
	return e.content()
}

// text is a copy of a file's content, or "" if that would take too much.
func (e Entry) text() string {
	if e.Share.Borrow(e.Name, len(e.content())) != nil {
		return ""
	}
	return string(e.content())
}

func longPath(file string) error {
	return fmt.Errorf("the path %.100s is %w, at over %d bytes with its links; shorten it", file, budget.ErrTooLarge, MaxPathBytes)
}

// shareErr returns the error of the work on any of the commit's trees, or on those of the charts that refer to it.
func (j *judging) shareErr() error {
	err := j.target.Share.Err()
	for _, trees := range j.referrers {
		for _, tree := range trees {
			err = cmp.Or(err, tree.Share.Err())
		}
	}
	return err
}
