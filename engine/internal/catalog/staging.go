package catalog

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/persistence"
)

// Staged is a deployment that has its keys before its commit, so that its nodes and files can be written first; see persistence/staging.go.
type Staged struct {
	Key api.Key
	persistence.Deployed
	// Steps is the number of calls of Tx.Stage.
	Steps int
}

// bytesPerRow of a file are written in about the time of one node.
const bytesPerRow = 512

func rowsOf(content []byte) int { return 1 + len(content)/bytesPerRow }

// Plan gives steps of about so many rows.
func (s *Staged) Plan(size int) (steps []persistence.Step) {
	for nodes := range slices.Chunk(search.NodesOf(s.Processes), size) {
		steps = append(steps, persistence.Step{Nodes: nodes})
	}
	from, rows := 0, 0
	for i, file := range s.Files {
		if rows += rowsOf(file.Content); i == len(s.Files)-1 || rows+rowsOf(s.Files[i+1].Content) > size {
			steps, from, rows = append(steps, persistence.Step{Files: s.Files[from : i+1]}), i+1, 0
		}
	}
	return steps
}

// CountRows is about the number of rows that some files and their processes come to.
func CountRows(files []File) (count int) {
	for _, file := range files {
		count += rowsOf(file.Content)
		for _, p := range file.parts {
			if p.process != nil {
				count += len(p.process.Nodes) + len(p.process.Flows)
			}
		}
	}
	return count
}

// Reserve gives files the keys of a deployment in steps of so many rows, or nil if they are as they were last deployed.
func (c *Catalog) Reserve(files []File, size int) (_ *Staged, err error) {
	if latest, err := c.unchanged(files); latest != nil || err != nil {
		return nil, err
	}
	s := &Staged{}
	if s.Key, err = c.tx.NextKey(); err == nil {
		s.Deployed, err = c.plan(files, s.Key)
	}
	if err == nil {
		s.Files, err = c.tx.Cut(s.Files, size*bytesPerRow)
	}
	return s, err
}

// checkStaged refuses a deployment whose rows have expired, or were lost when the database went back in time.
func (c *Catalog) checkStaged(s *Staged) error {
	if s == nil {
		return nil
	}
	isWhole, err := c.tx.HasStaged(s.Key, s.Steps)
	if err == nil && !isWhole {
		return refuse.With(api.Unavailable, "the deployment was interrupted, and nothing was deployed; try again")
	}
	return err
}
