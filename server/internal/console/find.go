package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// showFound lists the instances that have a business id, or that a key belongs to. If there is only one, it goes there.
func showFound(r *request) (found listing[api.ProcessInstance], err error) {
	if incident, err := r.engine.Incident(r.ctx, parseKey(r.Query("incident"))); err == nil {
		return found, elsewhere(incidentPath(incident.InstanceKey, incident.Key))
	}
	text := strings.TrimSpace(r.Query("q"))
	// What is copied from JSON or from a log brings its punctuation.
	bare := strings.Trim(text, " \t\"'`“”,;.:()[]")
	byID := engine.Filter{api.Or(engine.Filter{api.Equal("businessId", text)}, engine.Filter{api.Equal("businessId", bare)})}
	if found, err = newestFirst(r, r.engine.SearchProcessInstances, "processInstanceKey", byID); err != nil {
		return found, err
	}
	key := parseKey(strings.ReplaceAll(bare, ",", ""))
	if _, err := r.engine.Batch(r.ctx, key); err == nil && len(found.Items) == 0 {
		return found, elsewhere(fmt.Sprint("/batches/", key))
	}
	owner, err := r.engine.ProcessInstance(r.ctx, r.instanceOf(key))
	if err == nil && !slices.ContainsFunc(found.Items, func(i api.ProcessInstance) bool { return i.Key == owner.Key }) {
		found.Items = append(found.Items, owner)
	}
	if len(found.Items) != 1 || found.First != "" {
		return found, nil
	}
	if _, err := r.engine.Incident(r.ctx, key); err == nil {
		return found, elsewhere(incidentPath(found.Items[0].Key, key))
	}
	return found, elsewhere(instancePath(found.Items[0].Key))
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
