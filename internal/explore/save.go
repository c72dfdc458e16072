package explore

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/internal/scenario"
)

// heading marks a file that Save may replace.
const heading = "# Written by belay explore, which replaces this file. To keep changes, rename it or remove this line.\n"

// Save writes a scenario file for each process into a folder: the scenarios that
// reach everything, and those of the findings. It gives the files' names.
func (r *Report) Save(folder string) (paths []string, err error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	uses := map[string]int{}
	for _, p := range r.Processes {
		drafts := slices.Clone(p.tours)
		for _, f := range r.Findings {
			if f.process == p {
				drafts = append(drafts, scenario.Draft{Name: "Finding: " + f.draft.Name, Settings: f.draft.Settings, Steps: f.draft.Steps})
			}
		}
		if len(drafts) == 0 {
			continue
		}
		stem := unsafeInName.ReplaceAllString(p.ID, "_")
		if uses[strings.ToLower(stem)]++; uses[strings.ToLower(stem)] > 1 {
			stem += fmt.Sprint("~", uses[strings.ToLower(stem)])
		}
		path := filepath.Join(folder, stem+".explored.scenario.yaml")
		if err := replace(path, p.write(absolute, drafts...)); err != nil {
			return paths, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

var unsafeInName = regexp.MustCompile(`^\.|[^\pL\d_.-]`)

func replace(path string, content []byte) error {
	old, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !bytes.HasPrefix(old, []byte(strings.TrimSpace(heading))):
		return fmt.Errorf("%s is not as belay explore wrote it; rename it, or write to another folder", path)
	}
	return os.WriteFile(path, append([]byte(heading), content...), 0o666)
}
