package catalog

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
	"github.com/belay-bpmn/belay/persistence"
)

// File is a file to deploy. The extension of its name says what it is.
type File struct {
	Name    string
	Content []byte
	// Parse sets these.
	checksum string
	parts    []part
	// model is nil unless the file is a sound decision model.
	model         *dmn.Model
	modelProblems []dmn.Problem
}

// part is one definition in a file.
type part struct {
	persistence.Definition
	// process is set for a process.
	process *bpmn.Process
}

type fileReader func(File) ([]part, bpmn.Problems)

// readers gives the reader for each extension that can be deployed.
var readers = map[string]fileReader{
	".bpmn": readBPMN,
	".xml":  readBPMN,
	".dmn":  readDMN,
	".form": readForm,
	".rpa":  jsonReader(api.ResourceKind),
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

// IsResource reports whether a file in a folder is one to deploy.
func IsResource(name string) bool {
	return readers[extension(name)] != nil && extension(name) != ".xml"
}

// ReadText gives the UTF-8 of a text file, which may begin with a byte order mark.
func ReadText(content []byte) ([]byte, error) {
	return io.ReadAll(transform.NewReader(bytes.NewReader(content), unicode.BOMOverride(transform.Nop)))
}

// maxNameBytes bounds the name of a file, which is stored with each of its definitions.
const maxNameBytes = 1024

// Parse reads the files of one deployment, in place, and reports all that is wrong with them.
func Parse(files []File) (problems bpmn.Problems) {
	if at := slices.IndexFunc(files, func(f File) bool { return len(f.Name) > maxNameBytes }); at >= 0 {
		return bpmn.Problems{{File: excerpt.Clip(80, files[at].Name), Message: fmt.Sprintf("has a name of %d bytes, but the limit is %d", len(files[at].Name), maxNameBytes)}}
	}
	readModels(files)
	for i, resource := range files {
		read := readers[extension(resource.Name)]
		if read == nil {
			problems = append(problems, bpmn.Problem{File: resource.Name, Message: "cannot be deployed: expected a name that ends in .bpmn, .dmn, .form or .rpa"})
			continue
		}
		parts, found := read(resource)
		sum := sha256.Sum256(resource.Content)
		files[i].checksum, files[i].parts, problems = hex.EncodeToString(sum[:]), parts, append(problems, found...)
	}
	return slices.Concat(problems, checkTogether(files), checkCounts(files))
}

func readBPMN(resource File) ([]part, bpmn.Problems) {
	file, problems := bpmn.Read(resource.Name, resource.Content, boundary.Check, checkStartEvents, checkCatchers, checkEmbeddedForms)
	if file == nil {
		return nil, problems
	}
	parts := make([]part, len(file.Processes))
	for i, process := range file.Processes {
		parts[i] = part{Definition: persistence.Definition{Kind: api.ProcessKind, ID: process.ID, Name: process.Name, VersionTag: process.VersionTag}, process: process}
	}
	return parts, problems
}

// checkStartEvents tries the expressions that deploying evaluates.
func checkStartEvents(process *bpmn.Process) []bpmn.Finding {
	_, findings := planStartEvents(process, expressions.Env{Now: time.Now().UTC()})
	return findings
}

// jsonReader reads a form or a script, of which Belay needs only the id.
func jsonReader(kind api.DefinitionKind) fileReader {
	return func(resource File) ([]part, bpmn.Problems) {
		var head struct {
			ID         string `json:"id"`
			Name       string `json:"name"`
			VersionTag string `json:"versionTag"`
		}
		text, err := ReadText(resource.Content)
		if err == nil {
			err = json.Unmarshal(text, &head)
		}
		switch {
		case err != nil:
			return nil, bpmn.Problems{{File: resource.Name, Message: fmt.Sprintf("is not a %s as Camunda Modeler saves it: %v", kind, err)}}
		case head.ID == "":
			return nil, bpmn.Problems{{File: resource.Name, Message: fmt.Sprintf(`has no "id"; give the %s the id by which diagrams link to it`, kind)}}
		}
		return []part{{Definition: persistence.Definition{Kind: kind, ID: head.ID, Name: head.Name, VersionTag: head.VersionTag}}}, nil
	}
}

// checkTogether finds the faults that no file shows by itself.
func checkTogether(files []File) bpmn.Problems {
	type name struct{ kind, id string }
	firstIn := map[name]int{}
	for i := len(files) - 1; i >= 0; i-- {
		for _, p := range files[i].parts {
			firstIn[name{string(p.Kind), p.ID}] = i
		}
	}
	var problems bpmn.Problems
	for i, file := range files {
		var findings []bpmn.Finding
		add := func(id, format string, args ...any) {
			findings = append(findings, bpmn.Finding{ElementID: id, Message: fmt.Sprintf(format, args...)})
		}
		for _, p := range file.parts {
			if first := firstIn[name{string(p.Kind), p.ID}]; first != i {
				add(p.ID, "has the same id as a %s in %s; give one of them another id, or deploy them separately", p.Kind, files[first].Name)
			}
			if len(p.ID) > persistence.MaxIDBytes {
				add(p.ID, "has an id of %d bytes, but the limit is %d", len(p.ID), persistence.MaxIDBytes)
			}
			if p.process == nil {
				continue
			}
			for _, target := range p.process.BoundToDeployment() {
				if _, found := firstIn[name{target.Kind, target.ID}]; !found {
					add(target.ElementID, "needs the %s %q from the same deployment, which does not have it; add its file, or change the binding", target.Kind, target.ID)
				}
			}
		}
		problems = append(problems, file.locate(findings)...)
	}
	return problems
}

func (f File) locate(findings []bpmn.Finding) bpmn.Problems {
	if len(findings) == 0 {
		return nil
	}
	if f.parts[0].process != nil {
		return bpmn.Locate(f.Name, f.Content, findings)
	}
	problems := make(bpmn.Problems, len(findings))
	for i, finding := range findings {
		problems[i] = bpmn.Problem{File: f.Name, ElementID: finding.ElementID, Message: finding.Message}
	}
	return problems
}
