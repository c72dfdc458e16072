package faults

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
)

var (
	faultCount = flag.Int("faults", 0, "the `number` of faults on each database; by default one of each kind")
	seed       = flag.Uint64("seed", 1, "chooses the sequence of faults, and varies the load")
	fullLimits = flag.Bool("full-limits", false, "try the limits at their defaults, instead of lowered")
)

// programs is the folder of the programs that the tests build.
var programs string

func TestMain(m *testing.M) {
	var err error
	if programs, err = os.MkdirTemp("", "belay-faults-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(programs)
	m.Run()
}

// belay is the program as users get it.
var belay = sync.OnceValues(func() (string, error) { return build("belay") })

// hasty is a faulty program, for showing that the tests can fail: it replies
// first, and commits a moment later.
var hasty = sync.OnceValues(func() (string, error) {
	loop, err := filepath.Abs("../../engine/internal/loop/round.go")
	if err != nil {
		return "", err
	}
	source, err := os.ReadFile(loop)
	if err != nil {
		return "", err
	}
	commit := regexp.MustCompile(`(?m)^.*t\.Commit\(`)
	if len(commit.FindAll(source, -1)) != 1 {
		return "", fmt.Errorf("%s no longer has one line that matches %s", loop, commit)
	}
	changed, overlay := filepath.Join(programs, "loop.go"), filepath.Join(programs, "overlay.json")
	if err := os.WriteFile(changed, commit.ReplaceAll(source, []byte("l.replyAll(nil); time.Sleep(20 * time.Millisecond)\n$0")), 0o600); err != nil {
		return "", err
	}
	replacements, _ := json.Marshal(map[string]map[string]string{"Replace": {loop: changed}})
	if err := os.WriteFile(overlay, replacements, 0o600); err != nil {
		return "", err
	}
	return build("hasty", "-overlay", overlay)
})

func build(name string, flags ...string) (string, error) {
	path := filepath.Join(programs, name)
	args := append(append([]string{"build", "-buildvcs=false", "-ldflags=-w", "-o", path}, flags...), "../../cmd/belay")
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
