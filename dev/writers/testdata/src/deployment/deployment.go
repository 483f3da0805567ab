package deployment

import "record"

func Advance(state record.Syncs, r *record.Record) record.Syncs {
	state.History++
	state.Attempt.Key = "next"
	r.Request = "" // want "only package decide writes the record's Request"
	return state
}
