package document

// DefaultHistoryLimit is Argo CD's revisionHistoryLimit.
const DefaultHistoryLimit = 10

// MaxSourceBytes is how large an Application's sources may be, inline values included. etcd stores no object over 1.5 MiB,
// and Argo CD copies the sources into each entry of the history, and four times more for a comparison and a sync.
func MaxSourceBytes(historyLimit int) int {
	const etcdLimit, otherFields, otherCopies = 1536 << 10, 96 << 10, 5
	// The agent's record, a ConfigMap of at most 1 MiB, has up to five copies.
	const recordShare = 192 << 10
	return min((etcdLimit-otherFields)/(max(0, historyLimit)+otherCopies), recordShare)
}
