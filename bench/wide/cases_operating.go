package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// gRPC has none of these. Over REST they run the command that an operator would, whose CPU time is left out.
var notViaGRPC = []string{viaGRPC}

// command runs belay against the trial's server, and gives its output.
func (t *trial) command(args ...string) []byte {
	command := exec.CommandContext(t.ctx, t.belay(), args...)
	var complaints bytes.Buffer
	command.Env, command.Stderr = []string{"BELAY_SERVER=" + t.driver.(*rest).url}, &complaints
	output, err := command.Output()
	t.expect(err == nil, "belay %s: %v: %s", args[0], err, complaints.Bytes())
	return output
}

func (t *trial) isLibrary() bool {
	_, is := t.driver.(library)
	return is
}

var twoTasks = steps(task("first", "work"), task("second", "work"))

// leaveFinished runs instances to their end, before the measurement.
func (t *trial) leaveFinished(n int) {
	t.deploy(twoTasks)
	t.work("work", inFlight, nil, t.complete)
	t.start(n)
	t.finish(n)
	t.begin()
}

func export(t *trial, n int) {
	t.leaveFinished(n)
	lines := 0
	if t.isLibrary() {
		_, err := t.engine().Export(t.ctx, api.ExportQuery{}, func(*api.ExportedInstance) error { lines++; return nil })
		t.check(err)
	} else {
		lines = bytes.Count(t.command("export"), []byte("\n"))
	}
	t.expect(lines == n, "%d instances were exported, not %d", lines, n)
}

func report(t *trial, n int) {
	t.leaveFinished(n)
	if t.isLibrary() {
		r, err := t.engine().Report(t.ctx, api.ReportQuery{ProcessID: mainProcess})
		t.check(err)
		t.expect(r.Completed == n, "the report has %d completed instances, not %d", r.Completed, n)
		return
	}
	t.expectIn(t.command("report", mainProcess), "%d completed", n)
}

func rehearse(t *trial, n int) {
	file := filepath.Join(t.folder, twoTasks.Name)
	t.check(os.WriteFile(file, twoTasks.Content, 0o600))
	t.leaveFinished(n)
	t.expectIn(t.command("rehearse", file), "%d  the same", n)
}

// migrate previews a migration, and then makes it.
func migrate(t *trial, n int) {
	t.deploy(twoTasks)
	t.start(n)
	t.deploy(steps(task("first", "work"), task("other", "work")))
	t.search("ACTIVE")
	t.begin()
	if !t.isLibrary() {
		t.expectIn(t.command("migrate", "--process", mainProcess, "--yes"), "%d of %[1]d done", n)
		return
	}
	m := engine.Migration{Filter: engine.BatchFilter{ProcessID: mainProcess}}
	preview, err := t.engine().PreviewMigration(t.ctx, m)
	t.check(err)
	m.ToVersion, m.Counted = preview.Version, preview.Counted
	batch, err := t.engine().StartMigration(t.ctx, m)
	t.check(err)
	t.until(func(counts) bool {
		batch, err = t.engine().Batch(t.ctx, batch.Key)
		t.check(err)
		return batch.State != "ACTIVE"
	})
	t.expect(batch.Completed == n, "%d instances were migrated, not %d", batch.Completed, n)
}

// expectIn looks for a text in a command's output, whose numbers may have commas.
func (t *trial) expectIn(output []byte, format string, args ...any) {
	want := fmt.Appendf(nil, format, args...)
	t.expect(bytes.Contains(bytes.ReplaceAll(output, []byte(","), nil), want), "the command did not say %q, but: %.500s", want, output)
}
