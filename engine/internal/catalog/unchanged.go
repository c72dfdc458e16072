package catalog

import (
	"bytes"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/persistence"
)

// comparedTogether shares a query, and still ends soon if an early file has changed.
const comparedTogether = 256

// unchanged gives the latest definitions if they all come from these very files, and otherwise nil.
func (c *Catalog) unchanged(files []File) ([]persistence.Definition, error) {
	var definitions []persistence.Definition
	for _, file := range files {
		for _, p := range file.parts {
			p.FileName, p.Checksum = file.Name, file.checksum
			definitions = append(definitions, p.Definition)
		}
	}
	for some := range slices.Chunk(definitions, comparedTogether) {
		found, err := c.tx.Latest(some)
		if len(found) < len(some) || err != nil {
			return nil, err
		}
		for i, latest := range found {
			if latest.FileName != some[i].FileName || latest.Checksum != some[i].Checksum {
				return nil, nil
			}
			some[i] = *latest
		}
	}
	if importsMoved(files, definitions) {
		return nil, nil
	}
	return definitions, nil
}

// Damaged lists the files of an unchanged deployment whose stored copies are damaged or lost, on any goroutine.
func (d Deployment) Damaged(r persistence.Reader, files []File) (damaged []persistence.File, _ error) {
	isChecked, next := map[api.Key]bool{}, 0
	for _, file := range files {
		for _, definition := range d.Definitions[next : next+len(file.parts)] {
			if isChecked[definition.File] {
				continue
			}
			isChecked[definition.File] = true
			if stored, err := r.File(definition.File); err != nil {
				return nil, err
			} else if !bytes.Equal(stored, file.Content) {
				damaged = append(damaged, persistence.File{Key: definition.File, Content: file.Content})
			}
		}
		next += len(file.parts)
	}
	return damaged, nil
}

// Repair writes a Damaged file again.
func (c *Catalog) Repair(d Deployment, file persistence.File) error {
	if err := c.change(); err != nil {
		return err
	}
	c.compiled.forget(d.Definitions) // all of them, since a decision model holds the files that it imports
	return c.tx.RestoreFile(file)
}
