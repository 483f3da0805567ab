// Package list has the operations on slices that leave their argument as it is, which those of package slices do not.
//
// It is pure, and imports no other package of argosync.
package list

import "slices"

// Where returns the items that pass a test, or nil.
func Where[S ~[]T, T any](items S, keep func(T) bool) S {
	var kept S
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Without returns the items that are not among the others, or nil.
func Without[S ~[]T, T comparable](items, others S) S {
	const few = 16
	if len(others) <= few {
		return Where(items, func(item T) bool { return !slices.Contains(others, item) })
	}
	isOther := make(map[T]bool, len(others))
	for _, other := range others {
		isOther[other] = true
	}
	return Where(items, func(item T) bool { return !isOther[item] })
}

// With returns the items with one more at the end, unless they have it.
func With[S ~[]T, T comparable](items S, item T) S {
	if slices.Contains(items, item) {
		return items
	}
	return append(slices.Clip(items), item)
}

// Last returns the last few items.
func Last[S ~[]T, T any](items S, most int) S { return items[max(0, len(items)-most):] }

// Overlap reports whether two lists have an item in common.
func Overlap[S ~[]T, T comparable](some, others S) bool {
	return slices.ContainsFunc(some, func(item T) bool { return slices.Contains(others, item) })
}
