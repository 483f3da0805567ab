// Package upgrade tests that replacing an earlier provider and agent with those of the working tree ships nothing.
package upgrade
