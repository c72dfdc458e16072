package catalog

import (
	"fmt"

	"github.com/belay-bpmn/belay/bpmn"
)

const (
	// mostPerDeployment bounds each kind of row that a deployment writes in its one commit.
	mostPerDeployment = 5000
	// mostCatchers bounds the subscriptions that an element opens in one step.
	mostCatchers = 1000
)

func checkCounts(files []File) (problems bpmn.Problems) {
	definitions, starts, webhooks := 0, 0, 0
	for _, file := range files {
		count := func(sum *int, more int, what string) {
			if *sum += more; *sum > mostPerDeployment && *sum-more <= mostPerDeployment {
				problems = append(problems, bpmn.Problem{File: file.Name, Message: fmt.Sprintf(
					"brings the deployment to %d %s, but the limit is %d; deploy them in parts", *sum, what, mostPerDeployment)})
			}
		}
		count(&definitions, len(file.parts), "definitions")
		for _, process := range file.processes() {
			count(&starts, len(eventStarts(process)), "start events with a trigger")
			count(&webhooks, len(process.Webhooks()), "webhooks")
		}
	}
	return problems
}

func checkCatchers(process *bpmn.Process) (findings []bpmn.Finding) {
	var check func(*bpmn.Node)
	check = func(node *bpmn.Node) {
		if events := node.CountCatchers(); events > mostCatchers {
			findings = append(findings, bpmn.Finding{ElementID: node.ID, Message: fmt.Sprintf("waits for %d events at once, but the limit is %d", events, mostCatchers)})
		}
		for _, child := range node.Children {
			check(child)
		}
	}
	check(process.Root)
	return findings
}
