package shipping

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// installedUnit is the page's unit, for the released program in a folder of the test.
func installedUnit(t *testing.T) string {
	folder := t.TempDir()
	output(t, exec.Command("tar", "-xf", released(t, ".tar.gz"), "-C", folder))
	return strings.ReplaceAll(block(t, "ini"), "/usr/local/bin", filepath.Join(folder, name))
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	analyze, path := tool(t, "systemd-analyze"), filepath.Join(t.TempDir(), "belay.service")
	write(t, path, installedUnit(t))
	// It only warns of a setting that it does not know, and may also warn of the machine's own units.
	if warnings := output(t, exec.Command(analyze, "verify", path)); strings.Contains(warnings, "belay.service") {
		t.Error(warnings)
	}
}

func TestTheUnitsCommandKeepsItsData(t *testing.T) {
	unit := map[string]string{}
	for line := range strings.Lines(installedUnit(t)) {
		setting, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		unit[setting] = value
	}
	given := map[string]string{"STATE_DIRECTORY": filepath.Join(t.TempDir(), unit["StateDirectory"]), "CREDENTIALS_DIRECTORY": t.TempDir()}
	credential, _, _ := strings.Cut(unit["LoadCredential"], ":")
	write(t, filepath.Join(given["CREDENTIALS_DIRECTORY"], credential), credentials)
	check(t, os.Mkdir(given["STATE_DIRECTORY"], 0o700))
	start := func() *node {
		words := strings.Fields(os.Expand(unit["ExecStart"], func(variable string) string { return given[variable] }))
		return serve(t, &exec.Cmd{Path: words[0], Args: words, Env: strings.Fields(unit["Environment"]), Dir: t.TempDir()})
	}
	n := start()
	n.begin()
	n.work("a")
	n.stop()
	n = start()
	n.work("b", "c")
	n.wantFinished()
	et.Must(os.Stat(given["STATE_DIRECTORY"] + "/belay.db"))(t)
}
