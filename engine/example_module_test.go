package engine_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestTheManualsProgramRunsAsAModuleOfItsOwn(t *testing.T) {
	read := func(path string) string { return string(et.Must(os.ReadFile(path))(t)) }
	block := func(language string) string {
		_, rest, _ := strings.Cut(read("../docs/library.md"), "```"+language+"\n")
		text, _, _ := strings.Cut(rest, "```")
		return text
	}
	// With Belay's own requirements the module needs nothing that is not downloaded already.
	const belay = "github.com/belay-bpmn/belay"
	module := strings.Replace(read("../go.mod"), "module "+belay, "module example.com/shop", 1) +
		fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", belay, et.Must(filepath.Abs(".."))(t))
	folder := t.TempDir()
	for name, content := range map[string]string{
		"go.mod": module, "go.sum": read("../go.sum"), "main.go": block("go"), "payment.bpmn": read("testdata/payment.bpmn"),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := exec.CommandContext(t.Context(), "go", "run", ".")
	run.Dir, run.Env, run.Stderr = folder, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "CGO_ENABLED=0"), t.Output()
	et.Equal(t, "output", string(et.Must(run.Output())(t)), block("text"))
	et.Must(os.Stat(filepath.Join(folder, "belay-data")))(t)
}
