package decide

import (
	"deployment"
	"record"
)

func Decide(r *record.Record) {
	r.Syncs, r.Request = deployment.Advance(r.Syncs, r), "taken"
	copied := r.Attempt
	copied.Key = "of a copy"

	r.History++                        // want "only package deployment writes the record's History"
	copied.Key, r.Attempt.Key = "", "" // want "the record's Attempt"
	r.Known["it"] = true               // want "the record's Known"
	delete(r.Syncs.Known, "it")        // want "the record's Known"
	attempt := &r.Attempt
	attempt.Key = "through a pointer" // want "the record's Key"
}
