package history

import (
	"errors"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Version is the format of the archives that this release writes, and the newest that it reads.
// One of version 1 is a whole history, from before there were ledgers.
const Version = 2

// Encode returns the stored form of an archive. It first drops from it what does not fit MaxBytes.
func (h *History) Encode() ([]byte, error) {
	h.Version = Version
	for {
		h.trim(func(int) bool { return false })
		stored, err := record.Pack(h, MaxBytes)
		if !errors.Is(err, record.ErrTooLarge) || !h.Shrink() {
			return stored, err
		}
	}
}

// Decode reads the stored form of an archive. The error is record.ErrNewer for one that must be left as it is.
func Decode(stored []byte) (*History, error) {
	var h History
	if err := record.Unpack(stored, Version, &h); err != nil {
		return nil, err
	}
	return &h, h.Check()
}

// Check finds the damage that JSON cannot.
func (h *History) Check() error {
	isBroken := func(r *Rollout) bool {
		return r == nil || len(r.Stages) > len(h.Applications) || !r.Syncs.isSound(len(h.Applications))
	}
	if slices.ContainsFunc(h.Rollouts, isBroken) {
		return errors.New("it is damaged: a rollout has Applications that are not listed")
	}
	return nil
}
