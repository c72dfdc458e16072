package nodetest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/internal/testkit/nodetest"
)

func TestModelerAcceptsTheRecoveryTemplates(t *testing.T) {
	const validator, templates = "../../../.ci/node/validate-template.mjs", "../../../docs/belay-recovery-template.json"
	if output := nodetest.Run(t, validator, templates); !strings.Contains(output, "is valid") {
		t.Errorf("no template was checked:\n%s", output)
	}

	text, err := os.ReadFile(templates)
	if err != nil {
		t.Fatal(err)
	}
	broken := filepath.Join(t.TempDir(), "broken.json")
	if err := os.WriteFile(broken, []byte(strings.Replace(string(text), `"zeebe:property"`, `"zeebe:nothing"`, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := nodetest.Command(t, validator, broken).CombinedOutput(); err == nil {
		t.Errorf("a template with an unknown binding passed:\n%s", output)
	}
}
