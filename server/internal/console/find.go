package console

import (
	"cmp"
	"strings"

	"github.com/belay-bpmn/belay/engine"
)

// showFound lists the instances that have a business id or a caller, or that a key belongs to.
// If there is only one, it goes there.
func showFound(r *request) (found listing[engine.ProcessInstance], err error) {
	text := strings.TrimSpace(r.Query("q"))
	condition := engine.Equal("businessId", text)
	if caller := r.Query("caller"); caller != "" {
		condition = engine.Equal("parentProcessInstanceKey", caller)
	}
	if found, err = newestFirst(r, r.engine.SearchProcessInstances, "processInstanceKey", engine.Filter{condition}); err != nil {
		return found, err
	}
	if key := parseKey(cmp.Or(r.Query("key"), text)); key != 0 {
		if instance, err := r.engine.ProcessInstance(r.ctx, r.instanceOf(key)); err == nil {
			found.Items = append(found.Items, instance)
		}
	}
	if len(found.Items) == 1 && found.First == "" {
		return found, elsewhere(instancePath(found.Items[0].Key))
	}
	return found, nil
}

// instanceOf tries each kind of key that an alert or a worker's log may show. What is not found has the key 0.
func (r *request) instanceOf(key engine.Key) engine.Key {
	instance, _ := r.engine.ProcessInstance(r.ctx, key)
	incident, _ := r.engine.Incident(r.ctx, key)
	element, _ := r.engine.ElementInstance(r.ctx, key)
	job, _ := r.engine.Job(r.ctx, key)
	task, _ := r.engine.UserTask(r.ctx, key)
	return cmp.Or(instance.Key, incident.InstanceKey, element.InstanceKey, job.InstanceKey, task.InstanceKey)
}
