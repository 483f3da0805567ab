package cache

import "strconv"

// table caches one kind of object. What this process has written stays visible until the watch has caught up with it.
type table[K comparable, V any] map[K]row[V]

type row[V any] struct {
	value   *V
	version uint64
	written bool
}

// put reports whether the value was taken.
func (t table[K, V]) put(key K, value *V, resourceVersion string, written bool) bool {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64)
	if held, found := t[key]; found && (written && version <= held.version || held.written && version < held.version) {
		return false
	}
	t[key] = row[V]{value, version, written}
	return true
}
