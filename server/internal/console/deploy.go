package console

import (
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// maxPictures bounds what is drawn of one file.
const maxPictures = 5

type deployView struct {
	// Deployed lists the definitions that the address names.
	Deployed []api.Definition
	Files    []fileView
	// LeftOut counts the files that came with them, and are of no kind to deploy.
	LeftOut int
}

// fileView is a file's problems, and the planes of its diagram that have any.
type fileView struct {
	Name     string
	Problems engine.Problems
	Pictures []picture
}

func (r *request) uploads() (resources []engine.Resource, err error) {
	upload := r.http.Request().MultipartForm
	if upload == nil || len(upload.File["files"]) == 0 {
		return nil, refuse.Invalid("choose at least one file")
	}
	// As in a folder, files of other kinds are left out. On their own they get the engine's answer.
	headers := slices.DeleteFunc(slices.Clone(upload.File["files"]), func(h *multipart.FileHeader) bool {
		return !engine.IsResource(h.Filename) || strings.HasPrefix(h.Filename, ".")
	})
	if len(headers) == 0 {
		headers = upload.File["files"]
	}
	for _, header := range headers {
		file, err := header.Open()
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		resources = append(resources, engine.Resource{Name: header.Filename, Content: content})
	}
	return resources, nil
}

func deploy(r *request) (string, error) {
	resources, err := r.uploads()
	if err != nil {
		return "", err
	}
	if r.posted.Has("rehearse") {
		return startRehearsal(r, resources)
	}
	return r.deploy(resources, len(r.http.Request().MultipartForm.File["files"])-len(resources))
}

// deploy gives the address that shows what has been deployed.
func (r *request) deploy(resources []engine.Resource, leftOut int) (string, error) {
	deployment, err := r.engine.Deploy(r.ctx, resources...)
	r.query = map[string][]string{}
	for _, d := range deployment.Definitions {
		r.query.Add(string(d.Kind), fmt.Sprint(d.Key))
	}
	return withQuery("/deploy", r.lasting(), []any{"done", "deploy", "left", leftOut}), err
}

func showDeploy(r *request) (v deployView, err error) {
	if refusal, ok := errors.AsType[*engine.DeployError](r.Problem); ok {
		resources, err := r.uploads()
		r.Problem = refuse.Invalid("nothing was deployed: the files have %s", plural(len(refusal.Problems.Errors()), "error"))
		return deployView{Files: filesWith(refusal.Problems, resources)}, err
	}
	v.LeftOut, _ = strconv.Atoi(r.Query("left"))
	var resources []engine.Resource
	for _, kind := range []api.DefinitionKind{api.ProcessKind, api.DecisionKind, api.FormKind, api.ResourceKind} {
		for _, key := range r.query[string(kind)] {
			source, err := r.engine.Source(r.ctx, kind, parseKey(key))
			if err != nil {
				return v, err
			}
			v.Deployed = append(v.Deployed, source.Definition)
			if !slices.ContainsFunc(resources, func(seen engine.Resource) bool { return seen.Name == source.FileName }) {
				resources = append(resources, engine.Resource{Name: source.FileName, Content: source.Content})
			}
		}
	}
	if len(resources) > 0 {
		v.Files = filesWith(engine.Check(resources...).Warnings(), resources)
	}
	return v, nil
}

func filesWith(problems engine.Problems, resources []engine.Resource) (files []fileView) {
	for _, problem := range problems {
		at := slices.IndexFunc(files, func(f fileView) bool { return f.Name == problem.File })
		if at < 0 {
			at, files = len(files), append(files, fileView{Name: problem.File})
		}
		files[at].Problems = append(files[at].Problems, problem)
	}
	for i := range files {
		if at := slices.IndexFunc(resources, func(r engine.Resource) bool { return r.Name == files[i].Name }); at >= 0 {
			files[i].drawErrors(resources[at].Content)
		}
	}
	return files
}

func (f *fileView) drawErrors(content []byte) {
	drawing, err := diagram.Read(f.Name, content)
	if err != nil {
		return // not a diagram, so the list has to do
	}
	marks, planes := map[string]diagram.Mark{}, []string{}
	for _, problem := range f.Problems.Errors() {
		marks[problem.ElementID] = diagram.Mark{Error: true, Tooltip: problem.Message}
		if plane, found := drawing.PlaneOf(problem.ElementID); found && !slices.Contains(planes, plane.ID) && len(planes) < maxPictures {
			planes = append(planes, plane.ID)
		}
	}
	for _, plane := range planes {
		f.Pictures = append(f.Pictures, picture{ID: f.Name + "-" + plane, SVG: inline(drawing, diagram.Options{Plane: plane, Marks: marks})})
	}
}
