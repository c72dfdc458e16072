package explore_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/internal/explore"
	"github.com/belay-bpmn/belay/internal/scenario"
)

const examples = "../../fixtures/examples/"

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func writeFile(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func run(t testing.TB, options explore.Options, paths ...string) *explore.Report {
	t.Helper()
	options.Cover = true
	report := must(explore.Files(t.Context(), paths, options))(t)
	if len(report.Problems) > 0 {
		t.Fatal(report.Problems)
	}
	return report
}

// replay runs a report's scenarios on the real engine, with those of its failures if asked.
func replay(t testing.TB, report *explore.Report, withFailures bool) []scenario.Coverage {
	t.Helper()
	folder := t.TempDir()
	if len(must(report.Save(folder))(t)) == 0 {
		return nil
	}
	for i, p := range report.Processes {
		var texts []string
		for _, failure := range p.Failures {
			for _, outcome := range failure.Outcomes {
				texts = append(texts, outcome.Scenario)
			}
		}
		if withFailures && texts != nil {
			writeFile(t, filepath.Join(folder, fmt.Sprint(i, ".scenario.yaml")), strings.Join(texts, "---\n"))
		}
	}
	results := must(scenario.RunAll(t.Context(), must(scenario.Load(folder))(t)))(t)
	for _, result := range results {
		if result.Failure != nil {
			lines := strings.SplitAfter(string(must(os.ReadFile(result.File))(t)), "\n")
			t.Errorf("%v\n%s", result.Failure, strings.Join(lines[result.Line-1:result.Failure.Line], ""))
		}
	}
	return scenario.Cover(results)
}

// findings lists a report's findings as "kind at id".
func findings(report *explore.Report) string {
	var all []string
	for _, f := range report.Findings {
		all = append(all, fmt.Sprint(f.Kind, " at ", f.Element.ID))
	}
	return strings.Join(all, ", ")
}

var (
	taskNotation = regexp.MustCompile(`\[(\w+)\]`)
	flowNotation = regexp.MustCompile(`(\w+) -> (\w+)(?: if ([^;\n]+))?`)
)

// diagram writes a process with the events start and end. In its body, [a] stands for
// a service task, and "a -> b" or "a -> b if CONDITION" for a flow.
func diagram(t testing.TB, body string) string {
	body = taskNotation.ReplaceAllString(body, `<serviceTask id="$1"><extensionElements><zeebe:taskDefinition type="$1"/></extensionElements></serviceTask>`)
	body = flowNotation.ReplaceAllStringFunc(body, func(text string) string {
		parts, condition := flowNotation.FindStringSubmatch(text), ""
		if parts[3] != "" {
			condition = "<conditionExpression><![CDATA[=" + parts[3] + "]]></conditionExpression>"
		}
		return fmt.Sprintf(`<sequenceFlow id="%[1]s_%[2]s" sourceRef="%[1]s" targetRef="%[2]s">%[3]s</sequenceFlow>`, parts[1], parts[2], condition)
	})
	return writeFile(t, filepath.Join(t.TempDir(), "p.bpmn"), `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="d">
<error id="E" errorCode="E"/><error id="V" errorCode="=code"/><signal id="S" name="S"/>
<message id="M" name="M"><extensionElements><zeebe:subscription correlationKey="=orderId"/></extensionElements></message>
<process id="p" isExecutable="true"><startEvent id="start"/><endEvent id="end"/>`+body+`</process></definitions>`)
}
