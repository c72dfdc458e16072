// Package copies keeps callers and the engine from sharing memory. A caller may
// reuse a buffer once a call returns, and may change whatever it was given.
package copies

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
)

// Load is what a value carries.
type Load struct{ Bytes, Variables int }

// LoadOf is that of variables alone.
func LoadOf(variables api.Variables) Load { return Load{variables.Size(), len(variables)} }

// In copies a caller's value in depth, checks all the Variables in it, and
// counts its load. It goes by the value's type, so it cannot miss a field.
func In[T any](value T) (T, Load, error) {
	var in intake
	in.own(reflect.ValueOf(&value).Elem())
	if in.err != nil {
		return value, Load{}, refuse.Invalid("%v", in.err)
	}
	return value, in.Load, nil
}

type intake struct {
	Load
	err error
}

// own replaces whatever a settable value refers to by a copy.
func (in *intake) own(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		in.Bytes += v.Len()
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				in.own(field)
			}
		}
	case kind != reflect.Slice && kind != reflect.Map && kind != reflect.Pointer && kind != reflect.Interface, v.IsNil():
	case v.Type() == reflect.TypeFor[api.Variables]():
		variables := v.Addr().Interface().(*api.Variables)
		size := variables.Size()
		err := room.Decoding(size, func() (err error) { *variables, err = variables.Checked(); return err })
		err = cmp.Or(err, CheckNames(*variables))
		in.Bytes, in.Variables, in.err = in.Bytes+size, in.Variables+len(*variables), cmp.Or(in.err, err)
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			in.own(v.Index(i))
		}
	case kind == reflect.Map:
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, item := range v.Seq2() {
			copied.SetMapIndex(in.copyOf(key), in.copyOf(item))
		}
		v.Set(copied)
	case kind == reflect.Pointer:
		v.Set(in.copyOf(v.Elem()).Addr())
	case v.Elem().Kind() == reflect.Pointer && v.Elem().IsNil():
		v.SetZero()
	default: // an interface, in which a pointer to a command stands for the command
		v.Set(in.copyOf(reflect.Indirect(v.Elem())))
	}
}

// CheckNames is only for callers' variables, since stored ones may be older than the limit.
func CheckNames(variables api.Variables) error {
	for _, pair := range variables {
		if err := bpmn.CheckLabel(pair.Name); err != nil {
			return fmt.Errorf("the name of variable %.40q is too long: %w", pair.Name, err)
		}
	}
	return nil
}

func (in *intake) copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	in.own(copied)
	return copied
}

// Values gives variables values of their own, in place.
func Values(variables api.Variables) api.Variables {
	all := make([]byte, 0, variables.Size())
	for i, pair := range variables {
		from := len(all)
		all = append(all, pair.JSON...)
		variables[i].JSON = slices.Clip(all[from:])
	}
	return variables
}

// Job gives a job that the interpreter has made its own copies of what is the instance's or the diagram's.
func Job(job *api.ActivatedJob) {
	job.Headers, job.Tags, job.Variables = maps.Clone(job.Headers), slices.Clone(job.Tags), Values(job.Variables)
	if task := job.Task; task != nil {
		task.CandidateUsers, task.CandidateGroups = slices.Clone(task.CandidateUsers), slices.Clone(task.CandidateGroups)
	}
}
