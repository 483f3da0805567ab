package frozen

// mustRestore reports whether the result of the last operation has to go. No gate may put off that of a repair:
// for as long as it stays, Argo CD may compare with the repair's manifests.
func (a *app) mustRestore() bool {
	if a.record.Intent != nil {
		return false
	}
	return a.Operation.IsRepairOrPrune() || a.blocksAutoSync && !a.policy().Observe
}
