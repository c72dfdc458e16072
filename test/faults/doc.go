// Package faults holds only tests. They run real servers under load while
// things go wrong, and at their limits; docs/guarantees.md describes the method.
// They need Linux.
package faults
