package rehearse

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/scenario"
	"github.com/belay-bpmn/belay/internal/state"
)

// versions has a scenario repeat the deployments that the recorded instance used: in their order, and each as late as can be.
type versions struct {
	library *library
	// folder is where the files go, beside the scenario, and files has their content by path.
	folder string
	files  map[string][]byte
	// pending has the keys of the deployments that are yet to be repeated.
	pending map[api.Key]bool
	// deployed lists the definitions that the scenario has deployed, in order.
	deployed map[reference][]api.Key
}

// plan notes a definition that the scenario will need.
func (v *versions) plan(key api.Key) {
	if d, exists := v.library.byKey[key]; exists {
		v.pending[d.Deployment] = true
	}
}

// upTo gives the steps that are still needed to have a definition deployed.
func (v *versions) upTo(key api.Key) (steps []scenario.Mapping, _ error) {
	for _, deployment := range slices.Sorted(maps.Keys(v.pending)) {
		if deployment > v.library.byKey[key].Deployment {
			break
		}
		step, err := v.deploy(deployment)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
		delete(v.pending, deployment)
	}
	return steps, nil
}

// deploy repeats a whole deployment, since its files may be bound to each other.
func (v *versions) deploy(deployment api.Key) (scenario.Mapping, error) {
	var paths []string
	for _, d := range v.library.byKey {
		if d.Deployment != deployment {
			continue
		}
		file, err := v.library.file(d)
		if err != nil {
			return nil, err
		}
		// A deployed file's name is whatever its client sent, so only its last part is taken.
		name, id := path.Join(v.folder, fmt.Sprint(d.File), path.Base(path.Clean("/"+strings.ReplaceAll(d.FileName, `\`, "/")))), reference{d.Kind, d.ID}
		paths, v.files[name], v.deployed[id] = append(paths, name), file.Content, append(v.deployed[id], d.Key)
	}
	slices.Sort(paths)
	return scenario.Step("deploy", scenario.Texts(slices.Compact(paths)...)), nil
}

// needs says that the latest step has used a definition.
func (s *script) needs(key api.Key) {
	if s == nil || s.versions == nil || s.err != nil {
		return
	}
	var steps []scenario.Mapping
	steps, s.err = s.versions.upTo(key)
	s.steps = slices.Insert(s.steps, len(s.steps)-1, steps...)
}

func (s *script) migrate(r *replay, c api.Migrate, instance *state.Element) scenario.Mapping {
	if s.versions == nil {
		s.err = errMigrated
		return nil
	}
	var mapping scenario.Mapping
	for _, id := range slices.Sorted(maps.Keys(c.Mapping)) {
		mapping = mapping.With(id, scenario.Text(c.Mapping[id]))
	}
	target := r.library.byKey[c.Definition]
	deployed := s.versions.deployed[reference{target.Kind, target.ID}]
	at := slices.Index(deployed, target.Key)
	return scenario.Step("migrate", valueIf(instance.Scope != nil, r.nameOf(instance))).With("to", scenario.Text(target.ID)).
		With("version", valueIf(at >= 0 && at < len(deployed)-1, scenario.Number(at+1))).With("mapping", mapping.Value()).With("renewJobs", flag(c.RenewJobs))
}
