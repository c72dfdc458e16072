// Package nodetest runs Node scripts in tests, with the packages that
// .ci/node/package.json lists. Where they are absent, the test is skipped.
package nodetest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Root is the project's folder.
func Root(t testing.TB) string {
	t.Helper()
	folder, err := os.Getwd()
	for err == nil && folder != filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".ci", "node")); err == nil {
			return folder
		}
		folder = filepath.Dir(folder)
	}
	t.Skip("the test runs outside a checkout, so .ci/node is absent")
	return ""
}

// Modules is the folder of the installed packages.
func Modules(t testing.TB) string {
	t.Helper()
	return existing(t, filepath.Join(Root(t), ".ci", "node", "node_modules"), "run npm install in .ci/node")
}

// Shared is a file in the folder of outside material beside the project, such as "clients/rest-smoke.mjs".
func Shared(t testing.TB, name string) string {
	t.Helper()
	return existing(t, filepath.Join(Root(t), "..", "shared", filepath.FromSlash(name)), "it is not part of the project")
}

func existing(t testing.TB, path, hint string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		t.Skipf("%s is absent; %s", path, hint)
	}
	return path
}

// Chromium is the path of that browser. Its build without windows is much the quicker.
func Chromium(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"chromium-headless-shell", "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("chromium is not installed")
	return ""
}

// timeLimit ends a script that hangs before go test gives up on the whole package. It is no measure of speed.
const timeLimit = 6 * time.Minute

// Command prepares a script to run in the test's folder. Node looks for packages
// beside a script, so it runs a copy, which cannot import the original's neighbours.
func Command(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("node is not installed")
	}
	modules, folder := Modules(t), t.TempDir()
	text, err := os.ReadFile(script)
	if err != nil {
		t.Fatal(err)
	}
	copied := filepath.Join(folder, filepath.Base(script))
	if err := os.WriteFile(copied, text, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(modules, filepath.Join(folder, "node_modules")); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), timeLimit)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, node, append([]string{copied}, args...)...)
}

// Run runs a script and returns all that it printed. It fails the test unless the script succeeds.
func Run(t testing.TB, script string, args ...string) string {
	t.Helper()
	output, err := Command(t, script, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}
