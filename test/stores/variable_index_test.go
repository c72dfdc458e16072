package stores

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

var approval = et.Process("order", et.Step{ID: "approve", XML: `<userTask id="approve"><extensionElements><zeebe:userTask/></extensionElements></userTask>`})

// wantOrders searches for instances, user tasks and variables.
func wantOrders(r *et.Rig, value string, want ...engine.Key) {
	r.T.Helper()
	var instances, tasks, variables []engine.Key
	where := func(conditions ...engine.Condition) engine.Query { return engine.Query{}.With(conditions...) }
	for _, in := range et.Must(r.SearchProcessInstances(r.Context(), where(api.Equal("processDefinitionId", "order"), api.HasVariable("variables", "order", api.Eq, value))))(r.T).Items {
		instances = append(instances, in.Key)
	}
	for _, task := range et.Must(r.SearchUserTasks(r.Context(), where(api.HasVariable("processInstanceVariables", "order", api.OneOf, value, `"none"`))))(r.T).Items {
		tasks = append(tasks, task.InstanceKey)
	}
	for _, v := range et.Must(r.SearchVariables(r.Context(), where(api.Equal("name", "order"), api.Equal("value", value))))(r.T).Items {
		variables = append(variables, v.InstanceKey)
	}
	et.Equal(r.T, "found by "+value, fmt.Sprint(instances, tasks, variables), fmt.Sprint(want, want, want))
}

func awaitIndexes(t *testing.T, r *et.Rig, want string) {
	eventually(t, func() error {
		if got := fmt.Sprint(et.Must(r.VariableIndexes(r.Context()))(t)); got != want {
			return errors.New("the indexes are " + got)
		}
		return nil
	})
}

func TestAnIndexChangesNoResult(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(approval)
		start := func(value string) engine.Key {
			return r.MustStart("order", r.Variables(`{"order":%s,"other":7}`, value))
		}
		number, text, object, changing := start("7.0"), start(`"\u00e9"`), start(`{"a":1,"b":2}`), start("0")
		for round, step := range []struct {
			choose func(context.Context, string) error
			state  string
		}{{r.IndexVariable, "[{order READY}]"}, {r.IndexVariable, "[{order READY}]"}, {r.RemoveVariableIndex, "[]"}, {r.IndexVariable, "[{order READY}]"}} {
			r.Check(step.choose(r.Context(), "order"))
			awaitIndexes(t, r, step.state)
			wantOrders(r, "7", number)
			wantOrders(r, `"é"`, text)
			wantOrders(r, `{"b":2,"a":1.0}`, object)
			wantOrders(r, fmt.Sprint(round), changing)
			r.Check(r.Do(r.Context(), engine.SetVariables{Element: changing, Variables: r.Variables(`{"order":%d}`, round+1)}))
			wantOrders(r, fmt.Sprint(round))
			wantOrders(r, fmt.Sprint(round+100), start(fmt.Sprint(round+100)))
		}
		r.Reopen()
		wantOrders(r, "200", start("200"))
		et.Equal(t, "removing what has no index", engine.CodeOf(r.RemoveVariableIndex(r.Context(), "other")), engine.NotFound)
		for _, bad := range []string{"", "a\x00", "\xff", strings.Repeat("a", 257)} {
			et.Equal(t, "a bad name", engine.CodeOf(r.IndexVariable(r.Context(), bad)), engine.InvalidArgument)
		}
		for i := range 31 {
			r.Check(r.IndexVariable(r.Context(), fmt.Sprint("v", i)))
		}
		et.Equal(t, "one name too many", engine.CodeOf(r.IndexVariable(r.Context(), "more")), engine.InvalidArgument)
	})
}

func TestAnotherNodeWritesAndFindsWhileAnIndexIsBuilt(t *testing.T) {
	t.Parallel()
	config := engine.Config{Database: pgtest.Database(t)}
	open := func() *et.Rig {
		e := et.Must(engine.Open(seam.With(t.Context(), seam.Set{Sizes: seam.Sizes{ItemsPerStep: 2}}), config))(t)
		t.Cleanup(func() { e.Close() })
		return &et.Rig{Engine: e, T: t, Config: config}
	}
	first, second := open(), open()
	first.MustDeploy(approval)
	var keys []engine.Key
	for i := range 60 {
		keys = append(keys, second.MustStart("order", second.Variables(`{"order":%d}`, i)))
	}
	wantOrders(second, "0", keys[0])
	first.Check(first.IndexVariable(t.Context(), "order"))
	// From both ends, so before the steps and behind them.
	for i := range 30 {
		for _, at := range []int{i, 59 - i} {
			wantOrders(second, fmt.Sprint(at), keys[at])
			second.Check(second.Do(t.Context(), engine.SetVariables{Element: keys[at], Variables: second.Variables(`{"order":%d}`, 100+at)}))
		}
	}
	awaitIndexes(t, first, "[{order READY}]")
	for i, key := range keys {
		wantOrders(first, fmt.Sprint(100+i), key)
	}
}
