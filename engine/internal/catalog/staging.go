package catalog

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/persistence"
)

// Staged is a deployment that has its keys before its commit, so that its nodes can be written first; see persistence/staging.go.
type Staged struct {
	Key api.Key
	persistence.Deployed
	// Steps is the number of calls of Tx.Stage.
	Steps int
}

// CountNodes is about the number of rows that the processes in some files have.
func CountNodes(files []File) (count int) {
	for _, file := range files {
		for _, p := range file.parts {
			if p.process != nil {
				count += len(p.process.Nodes) + len(p.process.Flows)
			}
		}
	}
	return count
}

// Reserve gives files the keys of a deployment, or nil if they are as they were last deployed.
func (c *Catalog) Reserve(files []File) (_ *Staged, err error) {
	if latest, err := c.unchanged(files); latest != nil || err != nil {
		return nil, err
	}
	s := &Staged{}
	if s.Key, err = c.tx.NextKey(); err == nil {
		s.Deployed, err = c.plan(files, s.Key)
	}
	return s, err
}

// checkStaged refuses a deployment whose nodes have expired, or were lost when the database went back in time.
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
