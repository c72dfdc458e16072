package bpmn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/internal/text/excerpt"
	"github.com/belay-bpmn/belay/internal/text/suggest"
)

// ParseAction returns the action of that name, or an error that suggests the nearest.
func ParseAction(name string) (Action, error) {
	return oneOf(name, "an action", Actions)
}

// ParseFailureKind returns the kind of that name, or an error that suggests the nearest.
func ParseFailureKind(name string) (FailureKind, error) {
	return oneOf(name, "a kind of failure", FailureKinds)
}

func oneOf[T ~string](name, what string, known []T) (T, error) {
	if slices.Contains(known, T(name)) {
		return T(name), nil
	}
	names := suggest.Names(known)
	return "", fmt.Errorf("expected %s (%s), found %q; did you mean %q?", what, strings.Join(names, ", "), clip(name), suggest.Nearest(clip(name), names))
}

// clip shortens text from a file for use in a message.
func clip(text string) string { return excerpt.Clip(80, text) }
