package rehearse

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/scenario"
	"github.com/belay-bpmn/belay/persistence"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openArchive(t testing.TB, store persistence.Config) *persistence.Archive {
	archive := must(persistence.OpenArchive(t.Context(), store))
	t.Cleanup(func() { _ = archive.Close() })
	return archive
}

// latestFiles gives the files of the latest versions in a store, and its histories.
func latestFiles(t *testing.T, source Source) (files []*project.File, page api.RecordingPage) {
	page = must(source.Recordings(t.Context(), api.RecordingQuery{}))
	latest := map[string]api.Key{}
	for _, d := range page.Definitions {
		latest[filepath.Base(d.FileName)] = d.File
	}
	for name, key := range latest {
		files = append(files, project.InMemory(engine.Resource{Name: name, Content: must(source.RecordedFile(t.Context(), key))})...)
	}
	return files, page
}

// The examples' scenarios leave histories in a real store. Each must be the same, and pass as a scenario of its own.
func TestTheExamplesHistories(t *testing.T) {
	for _, s := range must(scenario.Load("../../fixtures/examples")) {
		t.Run(filepath.Base(s.File)+"/"+s.Name, func(t *testing.T) {
			folder := t.TempDir()
			if failure := s.Run(t.Context(), scenario.Options{Config: engine.Config{Folder: folder}}).Failure; failure != nil {
				t.Fatal(failure)
			}
			archive := openArchive(t, persistence.Config{Folder: folder})
			files, page := latestFiles(t, archive)
			if report := must(Run(t.Context(), archive, files, Options{})); report.Same != len(page.Recordings) {
				t.Errorf("of %d instances: %q", len(page.Recordings), report.Lines())
			}
			for _, recording := range page.Recordings {
				for _, isMinimal := range []bool{false, true} {
					passesAsScenario(t, archive, recording.Root, files, isMinimal)
				}
			}
		})
	}
}

func passesAsScenario(t *testing.T, source Source, instance api.Key, files []*project.File, isMinimal bool) {
	text, err := Scenario(t.Context(), source, instance, isMinimal)
	folder := t.TempDir()
	for _, file := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, file.Name), file.Content, 0o666))
	}
	if err := errors.Join(err, os.WriteFile(filepath.Join(folder, "recorded.scenario.yaml"), text, 0o666)); err != nil {
		t.Fatal(err)
	}
	if failure := must(scenario.Load(folder))[0].Run(t.Context(), scenario.Options{}).Failure; failure != nil {
		t.Errorf("%v\n%s", failure, text)
	}
}

func keptStore(name string) []byte {
	packed := must(os.Open("../../engine/testdata/stores/1/" + name))
	defer packed.Close()
	return must(io.ReadAll(must(gzip.NewReader(packed))))
}

func TestHistoriesOfFormat1(t *testing.T) {
	stored, folder := keptStore("sqlite.db.gz"), t.TempDir()
	must(0, os.WriteFile(filepath.Join(folder, "belay.db"), stored, 0o600))
	replayFormat1(t, openArchive(t, persistence.Config{Folder: folder}))
	if string(must(os.ReadFile(filepath.Join(folder, "belay.db")))) != string(stored) {
		t.Error("the store has changed")
	}
}

func replayFormat1(t *testing.T, archive *persistence.Archive) {
	_, page := latestFiles(t, archive)
	if page.Format != 1 || len(page.Recordings) == 0 {
		t.Fatalf("format %d, with %d histories", page.Format, len(page.Recordings))
	}
	// The store has instances of older versions too, so each is replayed on its own.
	s := must(newStage(t.Context(), archive, page, &change{}, Options{}))
	for _, recording := range page.Recordings {
		p := must(readPast(s.library, recording))
		r := s.newReplay(t.Context(), p, s.change)
		if o := r.run(r.world).compare(); o.verdict != Same {
			t.Errorf("instance %d of %s: %s: %s %s", recording.Root, p.instances[0].element.ID, o.verdict, o.what, o.detail)
		}
	}
}

// With the files that it used, a history passes as a scenario whatever versions it went through.
func TestHistoriesAsScenariosWithTheirFiles(t *testing.T) {
	var paths []string
	for _, pattern := range []string{"instances/migration*", "calls/bindings", "decisions/decisions", "lifecycle/nested-calls", "recovery/actions", "recovery/saga", "ad-hoc/listed"} {
		paths = append(paths, must(filepath.Glob("../../fixtures/semantics/"+pattern+".scenario.yaml"))...)
	}
	for _, s := range must(scenario.Load(paths...)) {
		t.Run(filepath.Base(s.File)+"/"+s.Name, func(t *testing.T) {
			t.Parallel()
			store := persistence.Config{Folder: t.TempDir()}
			if failure := s.Run(t.Context(), scenario.Options{Config: engine.Config{Folder: store.Folder}}).Failure; failure != nil {
				t.Fatal(failure)
			}
			archive := openArchive(t, store)
			for _, recording := range must(archive.Recordings(t.Context(), api.RecordingQuery{})).Recordings {
				passesWithItsFiles(t, archive, recording.Root)
			}
		})
	}
}

func passesWithItsFiles(t *testing.T, source Source, instance api.Key) {
	files, err := ScenarioWithFiles(t.Context(), source, instance, false)
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
	if failure := must(scenario.Load(folder))[0].Run(t.Context(), scenario.Options{}).Failure; failure != nil {
		t.Errorf("%v\n%s", failure, files[fmt.Sprint("instance-", instance, ".scenario.yaml")])
	}
}
