package engine_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// inputs makes input mappings from sources and their targets.
func inputs(pairs ...string) (xml string) {
	for i := 0; i < len(pairs); i += 2 {
		xml += fmt.Sprintf(`<zeebe:input source="=%s" target="%s"/>`, pairs[i], pairs[i+1])
	}
	return "<zeebe:ioMapping>" + xml + "</zeebe:ioMapping>"
}

func property(name, value string) string {
	return fmt.Sprintf(`<zeebe:properties><zeebe:property name="%s" value="%s"/></zeebe:properties>`, name, value)
}

// lastToken is that of the one task of an instance.
func lastToken(r *et.Rig, instance engine.Key) api.Token {
	r.T.Helper()
	tokens := et.Must(r.Position(r.Context(), instance, 0))(r.T).Tokens
	return tokens[len(tokens)-1]
}

func TestACorrectionReachesTheInputsOfTheWork(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Task("work", inputs(
		"postcode", "zip", "zip + town", "label", "n + extra", "n", "town", "to.town", "postcode", "to.zip", "to.name", "who", "assert(limit, limit > 0)", "most"))))
	for corrected, want := range map[string]string{
		`{}`:                         `A AT 3 {"town":"T","zip":"A"} Kim`,
		`{"postcode":"B"}`:           `B BT 3 {"town":"T","zip":"B"} Kim`,
		`{"zip":"C"}`:                `C CT 3 {"town":"T","zip":"A"} Kim`,
		`{"postcode":"B","zip":"C"}`: `C CT 3 {"town":"T","zip":"B"} Kim`,
		`{"extra":5}`:                `A AT 6 {"town":"T","zip":"A"} Kim`,
	} {
		for _, action := range []engine.Action{api.ActionRetry, "reoffer"} {
			instance := r.MustStart("p", r.Variables(`{"postcode":"A","town":"T","n":1,"extra":2,"limit":1,"to":{"name":"Kim"}}`))
			r.Check(r.Do(r.Context(), engine.FailJob{Job: r.Take("work").Key}))
			token := lastToken(r, instance)
			repair := func(variables string) error {
				if action == api.ActionRetry {
					return r.Do(r.Context(), engine.RetryIncident{Incident: token.Incident.Key, Variables: r.Variables("%s", variables)})
				}
				return r.Do(r.Context(), engine.Intervene{Element: token.Key, Action: action, Variables: r.Variables("%s", variables)})
			}
			et.Equal(t, "a correction with which a mapping fails", engine.CodeOf(repair(`{"limit":0}`)), engine.InvalidState)
			r.Check(repair(corrected))
			job := r.Take("work")
			got := fmt.Sprintf("%s %s %s %s %s", job.Variables.Get("zip"), job.Variables.Get("label"), job.Variables.Get("n"), job.Variables.Get("to"), job.Variables.Get("who"))
			et.Equal(t, fmt.Sprint(action, " with ", corrected), strings.ReplaceAll(got, `"`, ""), strings.ReplaceAll(want, `"`, ""))
		}
	}
}

func TestACorrectionThatWasSavedFirstReachesTheInputs(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("work", inputs("postcode", "zip", "town", "town", "zip + town + note", "label"))))
		for _, c := range []struct{ early, outer, local, given, want string }{
			{outer: `{"postcode":"B"}`, want: "B T BT."},
			{outer: `{"town":"U"}`, want: "A U AU."},
			{outer: `{"postcode":"B"}`, given: `{"note":"!"}`, want: "B T BT!"},
			{outer: `{"postcode":"B"}`, local: `{"zip":"C"}`, want: "C T CT."},
			{outer: `{"postcode":"B"}`, given: `{"zip":"C"}`, want: "C T CT."},
			{local: `{"zip":"C"}`, given: `{"postcode":"B"}`, want: "C T CT."},
			{early: `{"postcode":"B"}`, want: "A T AT."},
		} {
			variables := func(json string) engine.Variables { return r.Variables("%s", cmp.Or(json, "{}")) }
			instance := r.MustStart("p", variables(`{"postcode":"A","town":"T","note":"."}`))
			r.Check(r.Do(r.Context(), engine.SetVariables{Element: instance, Variables: variables(c.early)}))
			r.Check(r.Do(r.Context(), engine.FailJob{Job: r.Take("work").Key}))
			token := lastToken(r, instance)
			r.Check(r.Do(r.Context(), engine.SetVariables{Element: instance, Variables: variables(c.outer)}))
			r.Check(r.Do(r.Context(), engine.SetVariables{Element: token.Key, Variables: variables(c.local), Local: true}))
			r.Check(r.Do(r.Context(), engine.RetryIncident{Incident: token.Incident.Key, Variables: variables(c.given)}))
			got := r.Take("work").Variables
			et.Equal(t, fmt.Sprintf("%+v", c), strings.ReplaceAll(fmt.Sprintf("%s %s %s", got.Get("zip"), got.Get("town"), got.Get("label")), `"`, ""), c.want)
		}
	})
}

func TestACorrectionReachesTheInputsPastAStartListener(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Task("work", inputs("postcode", "zip"),
		`<zeebe:executionListeners><zeebe:executionListener eventType="start" type="check"/></zeebe:executionListeners>`)))
	instance := r.MustStart("p", r.Variables(`{"postcode":"A"}`))
	r.Check(r.Do(r.Context(), engine.FailJob{Job: r.Take("check").Key}))
	r.Check(r.Do(r.Context(), engine.RetryIncident{Incident: lastToken(r, instance).Incident.Key, Variables: r.Variables(`{"postcode":"B"}`)}))
	r.Complete(r.Take("check"))
	et.Equal(t, "zip", string(r.Take("work").Variables.Get("zip")), `"B"`)
}

func TestARetrySaysThatItFailedAgainAndKeepsACorrectedInput(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Task("work", inputs("postcode", "zip"), property("belay.require", "=string length(zip) = 2"))))
	instance := r.MustStart("p", r.Variables(`{"postcode":"A"}`))
	retry := func(variables string) *api.TokenIncident {
		command := engine.RetryIncident{Incident: lastToken(r, instance).Incident.Key, Variables: r.Variables("%s", variables)}
		return et.Must(r.DoIf(r.Context(), api.Premise{}, command))(t).FailedAgain
	}
	for _, wrong := range []string{`{"psotcode":"AB"}`, `{"zip":"ABC"}`} {
		again := retry(wrong)
		et.Equal(t, "the new incident", *again, *lastToken(r, instance).Incident)
	}
	et.Equal(t, "an incident after the repair", retry(`{"zip":"AB"}`), nil)
	et.Equal(t, "zip", string(r.Take("work").Variables.Get("zip")), `"AB"`)
}

func TestACommandIsRefusedIfItsPremiseNoLongerHolds(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("work")))
		instance := r.MustStart("p", r.Variables(`{"status":"held"}`))
		save := func(seen string) engine.Code {
			premise := api.Premise{Element: instance, Variables: map[string]string{"status": seen}, Local: true}
			_, err := r.DoIf(r.Context(), premise, engine.SetVariables{Element: instance, Variables: r.Variables(`{"status":"shipped"}`)})
			return engine.CodeOf(err)
		}
		held := api.Digest([]byte(` "h\u0065ld"`))
		et.Equal(t, "adding what exists", save(""), engine.InvalidState)
		et.Equal(t, "changing what was seen", save(held), "")
		et.Equal(t, "changing what has changed", save(held), engine.InvalidState)

		seen := lastToken(r, instance)
		job := r.Take("work")
		_, err := r.DoIf(r.Context(), api.Premise{Element: seen.Key, Standing: seen.Standing()}, engine.Intervene{Element: seen.Key, Action: "complete"})
		et.Equal(t, "completing what a worker has taken", engine.CodeOf(err), engine.InvalidState)
		r.Complete(job)
	})
}

func TestOnlyResumeEndsAPersonsSuspension(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Task("work")))
	instance := r.MustStart("p", nil)
	r.Check(r.Do(r.Context(), engine.FailJob{Job: r.Take("work").Key}))
	failed := lastToken(r, instance)
	r.Check(r.Do(r.Context(), engine.Intervene{Element: failed.Key, Action: "suspend"}))
	r.Check(r.Do(r.Context(), engine.RetryIncident{Incident: failed.Incident.Key}))
	found := et.Must(r.ProcessInstance(r.Context(), instance))(t)
	et.Equal(t, "suspended, with an incident, jobs", fmt.Sprint(found.Suspended, found.HasIncident, len(r.Ready("work"))), "true false 0")
	r.Check(r.Do(r.Context(), engine.InterveneInstance{Instance: instance, Action: api.ActionResume}))
	r.Take("work")
}

func TestAMessageIsDeliveredToOneSubscription(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Message("wait", "paid"), et.Task("work")))
	r.MustStart("p", r.Variables(`{"key":"k"}`))
	second := r.MustStart("p", r.Variables(`{"key":"k"}`))
	subscription := lastToken(r, second).Waits[0].Key
	r.Check(r.Deliver(r.Context(), subscription, nil))
	et.Equal(t, "the instance that went on", r.Take("work").Instance, second)
	et.Equal(t, "a second delivery", engine.CodeOf(r.Deliver(r.Context(), subscription, nil)), engine.NotFound)
}

func TestABatchTakesExactlyWhatWasCounted(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("work")))
		startTogether(r, "p", 5)
		jobs := r.Ready("work")
		fail := func(from, to int) {
			for i, job := range jobs[from:to] {
				r.Check(r.Do(r.Context(), engine.FailJob{Job: job.Key, Message: fmt.Sprint("bank refused order ", 4712+from+i)}))
			}
		}
		fail(0, 3)
		groups := et.Must(r.IncidentGroups(r.Context(), nil, 0))(t)
		et.Equal(t, "the groups", fmt.Sprint(len(groups), groups[0].Count, groups[0].Message), "1 3bank refused order *")
		n := engine.NewBatch{Filter: engine.BatchFilter{Cause: groups[0].Cause}, Command: engine.InterveneInstance{Action: "terminate", Reason: "outage"}, DryRun: true}
		n.Counted, n.DryRun = et.Must(r.StartBatch(r.Context(), n))(t).Counted, false

		fail(3, 5)
		r.Check(r.Do(r.Context(), engine.RetryIncident{Incident: lastToken(r, jobs[1].Instance).Incident.Key}))
		key := et.Must(r.StartBatch(r.Context(), n))(t).Key
		et.Equal(t, "progress", batchProgress(r, key), "COMPLETED: 2 done, 1 skipped, 0 failed of 3")
		for i, want := range []string{"TERMINATED", "ACTIVE", "TERMINATED", "ACTIVE", "ACTIVE"} {
			et.Equal(t, fmt.Sprint("instance ", i), et.Must(r.ProcessInstance(r.Context(), jobs[i].Instance))(t).State, want)
		}
		batch := et.Must(r.Batch(r.Context(), key))(t)
		et.Equal(t, "what it says of itself", batch.Selection+"; "+batch.Reason, `cause "bank refused order *"; outage`)

		for _, counted := range []string{n.Counted, n.Counted[:5], "not counted"} {
			_, err := r.StartBatch(r.Context(), engine.NewBatch{Filter: n.Filter, Command: engine.RetryIncident{}, Counted: counted})
			et.Equal(t, "confirming something else", engine.CodeOf(err), engine.InvalidArgument)
		}
	})
}

func TestABatchReportsRetriesThatFailAgain(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(guarded("p", "incident"))
	startTogether(r, "p", 4)
	n := engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "p"}, Command: engine.RetryIncident{Variables: r.Variables(`{"okay":true}`)}}
	key := et.Must(r.StartBatch(r.Context(), n))(t).Key
	et.Equal(t, "progress", batchProgress(r, key), "PARTIALLY_COMPLETED: 0 done, 0 skipped, 4 failed of 4")
	et.Equal(t, "its variables", string(et.Must(r.Batch(r.Context(), key))(t).Variables.JSON()), `{"okay":true}`)
}
