package webhook

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

func (x *exchange) serve(path string) (*reply, error) {
	all, err := x.Engine.Webhooks(x.ctx, path)
	if err != nil {
		return nil, err
	}
	var answer *reply
	latest := slices.DeleteFunc(slices.Clone(all), func(w api.Webhook) bool { return !w.IsLatest })
	if slices.ContainsFunc(latest, func(w api.Webhook) bool { return w.ProcessID != latest[0].ProcessID }) {
		return nil, fmt.Errorf("several processes, among them %q, have this path; give each its own", latest[0].ProcessID)
	}
	if len(latest) > 0 {
		if answer, err = x.offer(latest); x.isSettled || len(latest) == len(all) {
			return answer, err
		}
	}
	older, searchErr := x.stillAwaited(all)
	for _, w := range older {
		if !x.isSettled {
			answer, err = x.offer([]api.Webhook{w})
		}
	}
	if answer == nil && err == nil {
		err = refuse(http.StatusNotFound, "no webhook has this path")
	}
	return answer, cmp.Or(searchErr, err)
}

// stillAwaited lists a webhook of an older version for each message that an instance
// of it waits for, unless the latest version publishes that message anyway.
func (x *exchange) stillAwaited(all []api.Webhook) (awaited []api.Webhook, _ error) {
	seen := map[string]bool{}
	for _, w := range all {
		seen[w.Message] = seen[w.Message] || w.IsLatest
	}
	for _, w := range all {
		if seen[w.Message] {
			continue
		}
		seen[w.Message] = true
		peers := slices.DeleteFunc(slices.Clone(all), func(other api.Webhook) bool { return other.Message != w.Message })
		definitions := make([]api.Key, len(peers))
		for i, peer := range peers {
			definitions[i] = peer.Definition
		}
		query := engine.Query{Filter: engine.Filter{
			api.In("processDefinitionKey", definitions...), api.Equal("messageName", w.Message), api.Equal("messageSubscriptionState", "CREATED"),
		}}
		query.Page.Limit = 1
		open, err := x.Engine.SearchMessageSubscriptions(x.ctx, query)
		if err != nil {
			return nil, err
		}
		if len(open.Items) > 0 {
			awaited = append(awaited, w) // the newest, so that a changed password counts
		}
	}
	return awaited, nil
}

// offer gives the request to the one of some elements that it is for.
func (x *exchange) offer(elements []api.Webhook) (*reply, error) {
	var admitted, matching []hook
	var denial error
	for _, at := range elements {
		h, err := x.load(at)
		if err != nil {
			return nil, err
		}
		// A sender's challenge comes before the sender has been given any credentials.
		if answer, err := x.verify(h); answer != nil || err != nil {
			x.isSettled = true
			return answer, err
		}
		if err := x.admit(h); err == nil {
			admitted = append(admitted, h)
		} else if r, _ := errors.AsType[*refusal](denial); denial == nil || r != nil && r.status == http.StatusMethodNotAllowed {
			denial = err
		}
	}
	if len(admitted) == 0 {
		x.isSettled = true // an older version must not let in whom this one keeps out
		return nil, denial
	}
	if err := x.readUploads(admitted[0]); err != nil {
		x.isSettled = true
		return nil, err
	}
	for _, h := range admitted {
		if holds, err := x.evaluate(h.Condition, "activationCondition"); err != nil {
			return nil, err
		} else if h.Condition == nil || holds == true {
			matching = append(matching, h)
		}
	}
	return x.choose(admitted, matching)
}

func (x *exchange) choose(admitted, matching []hook) (*reply, error) {
	switch {
	case len(matching) == 0 && !slices.ContainsFunc(admitted, func(h hook) bool { return !h.ConsumeUnmatched }):
		return x.respond(admitted[0], nil)
	case len(matching) == 0:
		return nil, refuse(http.StatusUnprocessableEntity, "the request does not meet the webhook's activationCondition")
	case slices.ContainsFunc(matching[1:], func(h hook) bool { return h.Message != matching[0].Message }):
		return nil, refuse(http.StatusUnprocessableEntity, "the request meets the conditions of several elements that have this path")
	}
	return x.trigger(matching[0])
}

func (x *exchange) load(at api.Webhook) (hook, error) {
	element, err := x.Diagrams.Element(x.ctx, at.Definition, at.ElementID)
	if err != nil {
		return hook{}, err
	}
	h := hook{element.Webhook, at}
	switch {
	case h.Fault != "":
		return h, fmt.Errorf("the element %s of the process %q %s", at.ElementID, at.ProcessID, h.Fault)
	case h.IsOpen() && !slices.Contains(x.Open, h.Path) && !slices.Contains(x.Open, "*"):
		return h, refuse(http.StatusForbidden, "this webhook has no authentication; give it one, or allow it with --open-webhooks %s", h.Path)
	}
	return h, x.readBody(h)
}
