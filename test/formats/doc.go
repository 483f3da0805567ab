// Package formats tests that every field which the agent or the compiler stores keeps its name and its form.
package formats
