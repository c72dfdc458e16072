package trial

import (
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
)

// Returns reads the values of --return: for each name, the answers to give in turn.
func Returns(files []*project.File, texts []string) (map[string][]engine.Variables, error) {
	all, err := Plan{Return: texts}.rules(files)
	returns := map[string][]engine.Variables{}
	for _, r := range all {
		returns[r.target] = append(returns[r.target], r.variables)
	}
	return returns, err
}
