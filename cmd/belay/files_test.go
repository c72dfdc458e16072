package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// These are the tests of the commands that work on files.

const (
	examplesFolder = "../../fixtures/examples/"
	tripDiagram    = examplesFolder + "trip-booking/trip-booking.bpmn"
)

func runOnFiles(t *testing.T, args ...string) (output string, status int) {
	t.Helper()
	var out bytes.Buffer
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&out)
	status = execute(t.Context(), root)
	return out.String(), status
}

// copyEdited copies an example's file into a folder, with replacements.
func copyEdited(t *testing.T, source, folder string, replacements ...string) string {
	t.Helper()
	content, err := os.ReadFile(examplesFolder + source)
	target := filepath.Join(folder, filepath.Base(source))
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err == nil {
		err = os.WriteFile(target, []byte(strings.NewReplacer(replacements...).Replace(string(content))), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestCommandsOnFiles(t *testing.T) {
	in := func(name string) string { return filepath.Join(t.TempDir(), name) }
	broken := copyEdited(t, "trip-booking/trip-booking.bpmn", in("broken"), `type="charge-card"`, `type=""`)
	doubtful := copyEdited(t, "trip-booking/trip-booking.bpmn", in("doubtful"), `<bpmn:endEvent id="trip-booked"`, `<bpmn:task id="stray" /><bpmn:endEvent id="trip-booked"`)
	bind := []string{`processId="ship-parcel"`, `processId="ship-parcel" bindingType="deployment"`}
	lonely := copyEdited(t, "bulk-shipment/bulk-shipment.bpmn", in("lonely"), bind...)
	tree := in("tree")
	bound := copyEdited(t, "bulk-shipment/bulk-shipment.bpmn", tree, bind...)
	callee := copyEdited(t, "bulk-shipment/ship-parcel.bpmn", tree)
	copyEdited(t, "bulk-shipment/ship-parcel.bpmn", filepath.Join(tree, "another-project"))
	failing := copyEdited(t, "trip-booking/trip-booking.scenario.yaml", in("failing"), "PAYMENT_DECLINED", "OTHER")
	copyEdited(t, "trip-booking/trip-booking.bpmn", filepath.Dir(failing))
	decision := examplesFolder + "loan-approval/loan-risk.dmn"

	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{"check", broken}, 1, `error: service task "Charge card"`},
		{[]string{"check", broken, "--json"}, 1, `"elementId": "charge-card"`},
		{[]string{"check", doubtful}, 0, "0 errors, 1 warning"},
		{[]string{"check", doubtful, "--strict"}, 1, "warning: task (stray)"},
		{[]string{"check", tree}, 0, "3 files: 0 errors"},
		{[]string{"check", bound}, 0, "1 file: 0 errors"},
		{[]string{"check", lonely}, 1, "from the same deployment"},
		{[]string{"check", lonely, callee}, 0, "2 files: 0 errors"},
		{[]string{"check", t.TempDir()}, 1, "there is no diagram"},
		{[]string{"check", "missing.bpmn"}, 1, "missing.bpmn: "},
		{[]string{"run"}, 1, "name a diagram"},
		{[]string{"run", filepath.Dir(tripDiagram)}, 0, "Trip booked"},
		{[]string{"run", tripDiagram, "--variables", "{a:1}"}, 1, "not valid JSON: invalid character 'a'"},
		{[]string{"run", broken}, 1, "Charge card"},
		{[]string{"run", decision}, 1, "no process to run"},
		{[]string{"run", tripDiagram, "--fail", "charge-card"}, 1, "Stopped at an incident"},
		{[]string{"run", tripDiagram, "--fail", "cancel-car"}, 0, "--fail cancel-car never applied"},
		{[]string{"run", tripDiagram, "--intervene", "charge-card=restart"}, 1, "was refused"},
		{[]string{"run", tripDiagram, "--variables", "[1]"}, 1, "--variables: "},
		{[]string{"run", tripDiagram, "--throw", "charge-card=\x1b[2J"}, 1, `threw \x1b[2J`},
		{[]string{"test", failing}, 1, "trip-booking.scenario.yaml:23: the jobs differ"},
		{[]string{"test", failing, "--only", "paid trip"}, 0, "no scenario reaches reserve-flight-compensation"},
		{[]string{"test", t.TempDir()}, 1, "there is no file named"},
		{[]string{"eval", "1 +"}, 1, "not valid FEEL"},
		{[]string{"eval", "> 5", "--input", `"a"`}, 0, "cannot be decided"},
		{[]string{"eval", decision, "--decision", "other"}, 1, "--decision: loan-risk"},
		{[]string{"diagram", broken}, 0, `data-element-id="charge-card"`},
		{[]string{"diagram", failing}, 1, "scenario.yaml"},
	} {
		if output, status := runOnFiles(t, c.args...); status != c.status || !strings.Contains(output, c.says) {
			t.Errorf("belay %q: expected status %d and %q, found %d:\n%s", c.args, c.status, c.says, status, output)
		}
	}
}

func TestReportFilesAreWritten(t *testing.T) {
	for says, args := range map[string][]string{
		"bpmn-compensated":     {"run", tripDiagram, "--throw", "charge-card=PAYMENT_DECLINED", "--svg"},
		`tests="3"`:            {"test", filepath.Dir(tripDiagram), "--junit"},
		"<h1>Scenarios: 3 run": {"test", filepath.Dir(tripDiagram), "--html"},
	} {
		path := filepath.Join(t.TempDir(), "report")
		output, status := runOnFiles(t, append(args, path)...)
		if report, err := os.ReadFile(path); status != 0 || !bytes.Contains(report, []byte(says)) {
			t.Errorf("belay %q: the report lacks %q (%v):\n%s", args, says, err, output)
		}
	}
}

var (
	consoleExample = regexp.MustCompile("(?m)^\\$ belay (.*)\n((?:[^$`\n].*\n|\n)*)")
	shellWord      = regexp.MustCompile(`'[^']*'|\S+`)
)

func TestTheManualsPolicyIsThatOfAnExample(t *testing.T) {
	page, err := os.ReadFile("../../docs/recovery.md")
	diagram, _ := os.ReadFile(examplesFolder + "flaky-service/flaky-service.bpmn")
	shown := regexp.MustCompile("(?s)```xml(.*?)```").FindSubmatch(page)
	squeeze := func(xml []byte) []byte { return bytes.Join(bytes.Fields(xml), nil) }
	if shown == nil || !bytes.Contains(squeeze(diagram), squeeze(shown[1])) {
		t.Errorf("the example lacks %s (%v)", shown, err)
	}
}

// An example's output may end in "..." where it varies.
func TestTheManualsCommandsOnFiles(t *testing.T) {
	t.Chdir("../..")
	for _, page := range []string{"docs/running-diagrams.md", "docs/testing.md", "docs/bpmn.md", "docs/decisions.md", "docs/failures.md", "docs/feel.md"} {
		text, err := os.ReadFile(page)
		examples := consoleExample.FindAllStringSubmatch(string(text), -1)
		if len(examples) == 0 {
			t.Fatalf("%s has no examples: %v", page, err)
		}
		for _, example := range examples {
			args := shellWord.FindAllString(example[1], -1)
			for i := range args {
				args[i] = strings.Trim(args[i], "'")
			}
			output, status := runOnFiles(t, args...)
			failed := strings.Contains(example[2], ": error: ")
			if start, varies := strings.CutSuffix(example[2], "...\n"); (status != 0) != failed || output != start && (!varies || !strings.HasPrefix(output, start)) {
				t.Errorf("%s: belay %s gave status %d and:\n%s", page, example[1], status, output)
			}
		}
	}
}
