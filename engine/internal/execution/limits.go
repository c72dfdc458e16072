package execution

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// CheckSize refuses variables that no instance could start with, before any has been changed.
func CheckSize(variables api.Variables, maxBytes, maxVariables int) error {
	if variables.Size() > maxBytes {
		return refuse.Invalid("the variables take %d bytes, but the limit is %d (MaxVariableBytes)", variables.Size(), maxBytes)
	}
	return CheckCount(len(variables), maxVariables)
}

// MostPerCommand is the number of variables that one command may bring.
func MostPerCommand(maxVariables int) int { return max(maxVariables/4, 1) }

// CheckCount refuses more than MostPerCommand.
func CheckCount(variables, maxVariables int) error {
	if most := MostPerCommand(maxVariables); variables > most {
		return refuse.Invalid("there are %d variables, but one command may bring %d (a quarter of MaxVariables); put them into an object", variables, most)
	}
	return nil
}

// checkCopies refuses variables that are too large for the number of instances that get them in one commit.
// A message that isKept is one more copy.
func (t *Tx) checkCopies(instances int, variables api.Variables, isKept bool) error {
	count := instances
	if isKept {
		count++
	}
	if most := t.node.Limits.MaxVariableBytes / 4; instances > 1 && count*variables.Size() > most {
		return refuse.Invalid("%d bytes of variables for %d processes make %d copies, but the limit for all copies is %d bytes (a quarter of MaxVariableBytes); "+
			"send less, such as a document's reference", variables.Size(), instances, count, most)
	}
	return nil
}
