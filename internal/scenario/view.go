package scenario

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
	"github.com/belay-bpmn/belay/internal/text/suggest"
)

// view keeps what has been read from the engine since the last change.
type view struct {
	instances []sandbox.Instance
	histories map[engine.Key][]engine.Entry
}

// instances lists all instances, oldest first.
func (r *run) instances() (_ []sandbox.Instance, err error) {
	if r.view.instances == nil {
		r.view.instances, err = sandbox.Instances(r.ctx, r.engine)
	}
	return r.view.instances, err
}

func (r *run) history(instance engine.Key) ([]engine.Entry, error) {
	if history, known := r.view.histories[instance]; known {
		return history, nil
	}
	history, err := r.engine.History(r.ctx, instance, engine.HistoryQuery{})
	if err != nil {
		return nil, err
	}
	if r.view.histories == nil {
		r.view.histories = map[engine.Key][]engine.Entry{}
	}
	r.view.histories[instance] = history
	return history, nil
}

// wholeHistory has the history of one root instance after the other.
func (r *run) wholeHistory() ([]engine.Entry, error) {
	instances, err := r.instances()
	var whole []engine.Entry
	for _, instance := range instances {
		if instance.Caller == 0 && err == nil {
			var history []engine.Entry
			history, err = r.history(instance.Key)
			whole = append(whole, history...)
		}
	}
	return whole, err
}

func (r *run) allTokens() ([]api.Token, error) {
	if !r.hasOtherStarts {
		return sandbox.Tokens(r.ctx, r.engine, r.started) // which spares most steps a search
	}
	instances, err := r.instances()
	if err != nil {
		return nil, err
	}
	return sandbox.Tokens(r.ctx, r.engine, instances)
}

// instance finds an instance by the name that a step gave it, as PROCESS or as
// PROCESS#N. With no name it is the first.
func (r *run) instance(name string) (sandbox.Instance, error) {
	instances, err := r.instances()
	if err != nil {
		return sandbox.Instance{}, err
	}
	if len(instances) == 0 {
		return sandbox.Instance{}, errors.New("no instance has been started")
	}
	key, isNamed := r.namedInstances[name]
	known := slices.Collect(maps.Keys(r.namedInstances))
	counts := map[string]int{}
	for _, instance := range instances {
		counts[instance.ProcessID]++
		numbered := instance.ProcessID + "#" + strconv.Itoa(counts[instance.ProcessID])
		if instance.Key == key || !isNamed && (name == "" || name == instance.ProcessID || name == numbered) {
			return instance, nil
		}
		known = append(known, strings.TrimSuffix(numbered, "#1"))
	}
	return sandbox.Instance{}, suggest.Check(name, "an instance that has been started", known)
}
