package explore_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/internal/explore"
	"github.com/belay-bpmn/belay/internal/testkit/randommodel"
)

func TestTheExamplesAreSoundAndAllOfThemIsReached(t *testing.T) {
	report := run(t, explore.Options{}, must(filepath.Glob(examples+"*/*.bpmn"))(t)...)
	if !report.Complete || findings(report) != "" {
		t.Errorf("complete: %t, findings: %s", report.Complete, findings(report))
	}
	for _, c := range replay(t, report, true) {
		if missed := slices.Concat(c.Elements.Missed, c.Flows.Missed); len(missed) > 0 {
			t.Errorf("%s: no scenario reaches %v", c.File, missed)
		}
	}
}

func TestTheTableOfFailures(t *testing.T) {
	var rows []string
	for _, p := range run(t, explore.Options{}, examples+"trip-booking/trip-booking.bpmn", examples+"slow-model/slow-model.bpmn", examples+"approval-deadline/approval-deadline.bpmn").Processes {
		for _, f := range p.Failures {
			for _, o := range f.Outcomes {
				rows = append(rows, strings.Join([]string{f.Step.ID, f.How, o.Then, explore.Names(o.Undone), explore.Names(o.StaysDone)}, "|"))
			}
		}
	}
	for _, want := range []string{
		"charge-card|throws PAYMENT_DECLINED|ends at Trip cancelled|Reserve car, Reserve hotel, Reserve flight|",
		"cancel-hotel|runs out of retries|waits for a person: incident at Cancel hotel|Reserve car|Reserve flight, Reserve hotel",
		"summarise-ticket|times out|waits for a person: Triage ticket||",
		"approve-expense|passes its deadline|waits for a person: Approve expense||",
	} {
		if !slices.Contains(rows, want) {
			t.Errorf("no row %s in\n%s", want, strings.Join(rows, "\n"))
		}
	}
}

// branches has twenty parallel copies of a branch from a# to z#.
func branches(t testing.TB, branch string) string {
	body := fork + join
	for i := range 20 {
		body += strings.ReplaceAll(branch+"; fork -> a#; z# -> join; ", "#", fmt.Sprint(i))
	}
	return diagram(t, body)
}

var branchKinds = map[string]string{
	"tasks":   `[a#] [z#] a# -> z#`,
	"choices": `[a#] [b#] [z#] <exclusiveGateway id="g#" default="g#_z#"/> a# -> g#; g# -> z#; g# -> b# if n# > 5; b# -> z#`,
	"errors":  `[a#] [z#] a# -> z#; <boundaryEvent id="e#" attachedToRef="a#"><errorEventDefinition errorRef="E"/></boundaryEvent> e# -> z#`,
	"timers":  `[a#] [z#] a# -> z#; <boundaryEvent id="t#" attachedToRef="a#"><timerEventDefinition><timeDuration>PT1#M</timeDuration></timerEventDefinition></boundaryEvent> t# -> z#`,
}

func TestOrdersThatCannotMatterAreNotTried(t *testing.T) {
	for name, branch := range branchKinds {
		report := run(t, explore.Options{MaxStates: 2000}, branches(t, branch))
		if p := report.Processes[0]; !p.Complete || len(p.Unreached) > 0 || findings(report) != "" {
			t.Errorf("%s: %d states, bounds %v, unreached %v, findings %s", name, p.States, p.Bounds, p.Unreached, findings(report))
		}
	}
}

func BenchmarkTwentyBranches(b *testing.B) {
	for name, branch := range branchKinds {
		paths := []string{branches(b, branch)}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(explore.Files(b.Context(), paths, explore.Options{}))(b)
			}
		})
	}
}

func TestABoundIsReported(t *testing.T) {
	const count = `<scriptTask id="count"><extensionElements><zeebe:script expression="=if n = null then 1 else n + 1" resultVariable="n"/></extensionElements></scriptTask>
		<exclusiveGateway id="choice" default="choice_end"/> start -> a; a -> count; count -> choice; choice -> end; choice -> a if n != 0;`
	for want, path := range map[string]string{
		"--max-states 35": branches(t, branchKinds["tasks"]),
		"passes":          diagram(t, `[a]`+strings.Replace(count, "n != 0", "n > 0", 1)),
		"too long":        diagram(t, `<task id="a"/>`+count),
	} {
		report := run(t, explore.Options{MaxStates: 35}, path)
		if bounds := strings.Join(report.Processes[0].Bounds, "\n"); report.Complete || !strings.Contains(bounds, want) || findings(report) != "" {
			t.Errorf("expected a bound with %q, found %q and the findings %q", want, bounds, findings(report))
		}
	}
}

func TestASearchEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := explore.Files(ctx, []string{diagram(t, `start -> end`)}, explore.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSavingReplacesOnlyItsOwnFiles(t *testing.T) {
	report, folder := run(t, explore.Options{}, diagram(t, `start -> end`)), t.TempDir()
	must(report.Save(folder))(t)
	path := writeFile(t, must(report.Save(folder))(t)[0], "scenario: mine")
	if _, err := report.Save(folder); err == nil || string(must(os.ReadFile(path))(t)) != "scenario: mine" {
		t.Errorf("a user's file was replaced: %v", err)
	}
}

func TestNamesStayTextInThePage(t *testing.T) {
	report := run(t, explore.Options{}, diagram(t, `<exclusiveGateway id="g" name="&lt;script&gt;"/> start -> g; g -> end if x`))
	if page := string(must(report.HTML())(t)); strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;") || !strings.Contains(page, "<svg") {
		t.Errorf("got\n%s", page)
	}
}

var seeds = flag.Uint64("seeds", 25, "how many diagrams TestTheEngineAgreesOnRandomDiagrams tries")

func TestTheEngineAgreesOnRandomDiagrams(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			path := writeFile(t, filepath.Join(t.TempDir(), "random.bpmn"), string(randommodel.XML(seed, 0)))
			replay(t, run(t, explore.Options{MaxStates: 60}, path), false)
		})
	}
}
