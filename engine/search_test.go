package engine_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// searched runs a search whose body is made as by fmt.Sprintf.
func searched[T any](t *testing.T, search func(context.Context, engine.Query) (api.Page[T], error), body string, args ...any) api.Page[T] {
	t.Helper()
	var q engine.Query
	if err := q.UnmarshalJSON(fmt.Appendf(nil, body, args...)); err != nil {
		t.Fatal(err)
	}
	return et.Must(search(t.Context(), q))(t)
}

func printed[T any](t *testing.T, what, want string) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		et.Equal(t, what, fmt.Sprint(et.Must(got, err)(t)), want)
	}
}

func TestSearchFiltersInstances(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		ctx := t.Context()
		call := et.Step{ID: "call", XML: `<callActivity id="call"><extensionElements><zeebe:calledElement processId="child"/></extensionElements></callActivity>`}
		r.MustDeploy(et.Process("parent", call), et.Process("child", et.Task("work", `<zeebe:taskHeaders><zeebe:header key="h" value="1"/></zeebe:taskHeaders>`)))
		start := func(process, id string, tags ...string) engine.Key {
			return et.Must(r.Start(ctx, engine.NewInstance{ProcessID: process, BusinessID: id, Tags: tags, Variables: r.Variables(`{"id":%q}`, id)}))(t).Key
		}
		start("child", "do_e", "a", "b")
		r.Complete(r.Take("work"))
		r.Check(r.Do(ctx, engine.Cancel{Instance: start("child", "Do*e", "a")}))
		parent := start("parent", "top")
		job := r.Take("work")
		r.Check(r.Do(ctx, engine.FailJob{Job: job.Key, Message: "no luck"}))
		for filter, want := range map[string]string{
			`{"state":"COMPLETED"}`: "do_e", `{"state":{"$in":["TERMINATED"]}}`: "Do*e", `{"state":{"$like":"COMP*"}}`: "do_e",
			`{"hasIncident":true}`: "top called", `{"processDefinitionId":"child","state":{"$neq":"ACTIVE"}}`: "do_e Do*e",
			`{"businessId":{"$like":"do?e"}}`: "do_e", `{"businessId":{"$like":"?o\\*e"}}`: "Do*e", `{"businessId":{"$like":"_o*"}}`: "",
			`{"businessId":"do_e"}`: "do_e", `{"tags":["a","b"]}`: "do_e", `{"endDate":{"$gt":"2000-01-01T00:00:00+01:00"}}`: "do_e Do*e",
			`{"variables":[{"name":"id","value":"\"top\""}]}`: "top called", `{"errorMessage":{"$like":"*luck*"}}`: "called",
			`{"elementId":"work","elementInstanceState":"COMPLETED"}`: "do_e", `{"tenantId":"other"}`: "",
			`{"$or":[{"processDefinitionId":"parent"},{"state":"COMPLETED"}],"tenantId":"<default>"}`: "do_e top",
			fmt.Sprintf(`{"parentProcessInstanceKey":"%d"}`, parent):                                  "called", fmt.Sprintf(`{"rootProcessInstanceKey":"%d"}`, parent): "top called",
		} {
			var got []string
			for _, found := range searched(t, r.SearchProcessInstances, `{"filter":%s}`, filter).Items {
				if found.RootKey != found.Key {
					found.BusinessID = "called"
				}
				got = append(got, found.BusinessID)
			}
			et.Equal(t, filter, strings.Join(got, " "), want)
		}
		et.Equal(t, "callers", et.Must(r.CallHierarchy(ctx, job.Instance))(t)[0].Key, parent)
		et.Equal(t, "incidents inside", searched(t, r.SearchIncidents, `{"filter":{"enclosingKey":"%d"}}`, parent).Total, 1)
		failed := et.Must(r.Job(ctx, job.Key))(t)
		et.Equal(t, "job", fmt.Sprint(failed.State, failed.ElementID, failed.Headers, failed.RootKey == parent), "FAILEDworkmap[h:1] true")
		group := et.Must(r.IncidentGroups(ctx, nil, 0))(t)[0]
		incident := et.Must(r.SearchIncidents(ctx, engine.Query{Filter: group.Filter()}))(t).Items[0]
		et.Equal(t, "incident", incident.JobType+" "+incident.ErrorType, "work JOB_NO_RETRIES")
		printed[[]api.ElementCount](t, "caller", "[{call 0 1 0 0} {start 0 0 1 0}]")(r.InstanceElementCounts(ctx, parent))
		count := et.Must(r.InstanceCounts(ctx, "child"))(t)[0]
		et.Equal(t, "counts", fmt.Sprint(count.Running, count.WithIncident, count.Completed, count.Terminated), "1 1 1 1")

		r.Reopen()
		r.Check(r.Do(ctx, engine.RetryIncident{Incident: incident.Key}))
		et.Equal(t, "ready", et.Must(r.ReadyJobs(ctx))(t)[0].Count, 1)
		et.Equal(t, "incident is gone", et.Must(r.ProcessInstance(ctx, parent))(t).HasIncident, false)
		r.Complete(r.Take("work"))
		printed[[]api.ElementCount](t, "definition", "[{end 0 0 2 0} {start 0 0 3 0} {work 0 0 2 1}]")(r.DefinitionElementCounts(ctx, count.DefinitionKey))
	})
}

func TestAMigratedJobKeepsItsHeaders(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		task := func(id, header string) et.Step {
			return et.Step{ID: id, XML: `<serviceTask id="` + id + `"><extensionElements><zeebe:taskDefinition type="` + id + `"/>` +
				`<zeebe:taskHeaders><zeebe:header key="` + header + `" value="1"/></zeebe:taskHeaders></extensionElements></serviceTask>`}
		}
		r.MustDeploy(et.Process("p", task("post", "stamp")), et.Process("q", task("mail", "server")))
		target := et.Must(r.InstanceCounts(t.Context(), "q"))(t)[0].DefinitionKey
		r.Check(r.Do(t.Context(), engine.Migrate{Instance: r.MustStart("p", nil), Definition: target, Mapping: map[string]string{"post": "mail"}}))
		et.Equal(t, "found", fmt.Sprint(et.Must(r.SearchJobs(t.Context(), engine.Query{}))(t).Items[0].Headers), "map[stamp:1]")
		et.Equal(t, "delivered", fmt.Sprint(r.Take("post").Headers), "map[stamp:1]")
	})
}

func TestSearchFindsTheRowsOfALargeMigratedInstance(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		ctx := t.Context()
		r.MustDeploy(et.Process("p", et.EachTask("each"), et.Task("last")), et.Process("q", et.Task("other")))
		long := `"` + strings.Repeat("é", 9000) + `"`
		instance := r.MustStart("p", r.Variables(`{"item":"outer","long":%s,"items":[0%s]}`, long, strings.Repeat(",1", 299)))
		jobs := r.Ready("each")
		r.Complete(jobs[:5]...)
		printed[[]api.ElementCount](t, "counts", "[{each 295 0 5 0} {start 0 0 1 0}]")(r.InstanceElementCounts(ctx, instance))
		item := engine.Query{}.With(api.Equal("name", "item"))
		et.Equal(t, "nearest", et.Must(r.SearchVisibleVariables(ctx, jobs[299].Element, item))(t).Items[0].Value, "1")
		et.Equal(t, "all scopes", et.Must(r.SearchScopeVariables(ctx, jobs[299].Element, item))(t).Total, 2)
		cut := searched(t, r.SearchVariables, `{"filter":{"scopeKey":"%d","isTruncated":true}}`, instance).Items[0]
		et.Equal(t, "whole value", et.Must(r.Variable(ctx, cut.Key))(t).Value, long)

		const body = `{"filter":{"processInstanceKey":"%d"},"sort":[{"field":"endDate"},{"field":"elementId","order":"DESC"}],"page":{%s}}`
		all := searched(t, r.SearchElementInstances, body, instance, `"limit":1000`).Items
		et.Equal(t, "elements", len(all), 302)
		for at, cursor := 0, ""; at < len(all); at += 80 {
			page := searched(t, r.SearchElementInstances, body, instance, fmt.Sprintf(`"limit":80,"after":%q`, cursor))
			et.Equal(t, "page", slices.Equal(page.Items, all[at:min(at+80, len(all))]) && page.Total == 302, true)
			back := searched(t, r.SearchElementInstances, body, instance, fmt.Sprintf(`"limit":77,"before":%q`, page.StartCursor))
			et.Equal(t, "page before", slices.Equal(back.Items, all[max(0, at-77):at]), true)
			cursor = page.EndCursor
		}
		et.Equal(t, "from", searched(t, r.SearchElementInstances, body, instance, `"from":300`).Items[0], all[300])

		r.Complete(jobs[5:]...)
		printed[[]api.TakenFlow](t, "flows", "[{each-last 1} {start-each 1}]")(r.TakenFlows(ctx, instance))
		r.Reopen()
		target := et.Must(r.InstanceCounts(ctx, "q"))(t)[0].DefinitionKey
		r.Check(r.Do(ctx, engine.Migrate{Instance: instance, Definition: target, Mapping: map[string]string{"last": "other"}}))
		printed[[]api.ElementCount](t, "migrated", "[{each 0 0 300 0} {other 1 0 0 0} {start 0 0 1 0}]")(r.InstanceElementCounts(ctx, instance))
		counts := et.Must(r.InstanceCounts(ctx, ""))(t)
		et.Equal(t, "running", fmt.Sprint(counts[0].Running, counts[1].Running), "0 1")
	})
}

func TestSearchFindsTasksMessagesAndDefinitions(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		ctx := t.Context()
		ping := et.Message("ping", "m")
		process := et.Process("p", et.Step{ID: "start", XML: `<startEvent id="start"><extensionElements><zeebe:formDefinition formId="f"/></extensionElements></startEvent>`}, et.Step{
			ID: "review", Root: ping.Root,
			XML:    `<userTask id="review"><extensionElements><zeebe:userTask/><zeebe:assignmentDefinition candidateGroups="sales,legal"/></extensionElements></userTask>`,
			Beside: `<boundaryEvent id="ping" attachedToRef="review" cancelActivity="false"><messageEventDefinition messageRef="ping-message"/></boundaryEvent><endEvent id="seen"/>` + et.Flow("ping", "seen"),
		})
		r.MustDeploy(et.Process("p"))
		r.MustDeploy(process, engine.Resource{Name: "f.form", Content: []byte(`{"id":"f","components":[]}`)})
		r.MustStart("p", r.Variables(`{"key":"k"}`))
		for range 2 {
			et.Must(r.Correlate(ctx, engine.Message{Name: "m", CorrelationKey: "k"}))(t)
		}
		et.Equal(t, "correlations", searched(t, r.SearchCorrelatedMessages, `{"filter":{"elementId":"ping"}}`).Total, 2)
		et.Equal(t, "open", searched(t, r.SearchMessageSubscriptions, `{"filter":{"messageSubscriptionState":"CREATED"}}`).Total, 1)
		for filter, want := range map[string]int{
			`"candidateGroup":"legal"`: 1, `"candidateGroup":{"$neq":"legal"}`: 0, `"candidateUser":"legal"`: 0, `"assignee":{"$exists":false}`: 1,
			`"processInstanceVariables":[{"name":"key","value":"\"k\""}]`: 1, `"localVariables":[{"name":"key","value":"\"k\""}]`: 0,
		} {
			et.Equal(t, filter, searched(t, r.SearchUserTasks, `{"filter":{%s}}`, filter).Total, want)
		}
		latest := searched(t, r.SearchProcessDefinitions, `{"filter":{"isLatestVersion":true}}`).Items[0]
		et.Equal(t, "XML", string(et.Must(r.Source(ctx, api.ProcessKind, latest.Key))(t).Content), string(process.Content))
		et.Equal(t, "form", et.Must(r.StartForm(ctx, latest.Key))(t).ID, "f")
		_, err := r.UserTask(ctx, 1<<63-1)
		et.Equal(t, "unknown key", engine.CodeOf(err), engine.NotFound)

		for _, check := range []func(*testing.T){
			everyField(r.SearchProcessInstances), everyField(r.SearchElementInstances), everyField(r.SearchVariables), everyField(r.SearchJobs),
			everyField(r.SearchIncidents), everyField(r.SearchUserTasks), everyField(r.SearchMessageSubscriptions), everyField(r.SearchCorrelatedMessages),
			everyField(r.SearchProcessDefinitions), everyField(r.SearchDecisionDefinitions), everyField(r.SearchDecisionRequirements), everyField(r.SearchDecisionInstances),
		} {
			check(t)
		}
	})
}

// everyField checks that an unknown field is refused, and that the database accepts each field that the refusal lists.
func everyField[T any](search func(context.Context, engine.Query) (api.Page[T], error)) func(*testing.T) {
	return func(t *testing.T) {
		listed := func(q engine.Query) []string {
			_, err := search(t.Context(), q)
			et.Equal(t, "code", engine.CodeOf(err), engine.InvalidArgument)
			return strings.Split(regexp.MustCompile(`"colour"; supported are (.*)`).FindStringSubmatch(err.Error())[1], ", ")
		}
		for _, field := range listed(engine.Query{Sort: []api.Order{{Field: "colour"}}}) {
			q := engine.Query{Sort: []api.Order{{Field: field}}}
			page := et.Must(search(t.Context(), q))(t)
			q.Page.After = page.EndCursor
			et.Equal(t, "after the last by "+field, len(et.Must(search(t.Context(), q))(t).Items), 0)
		}
		for _, field := range listed(engine.Query{}.With(api.Equal("colour", 1))) {
			for _, c := range []engine.Condition{api.Equal(field, 1), api.Where(field, api.Exists, true)} {
				if _, err := search(t.Context(), engine.Query{}.With(c)); err != nil && engine.CodeOf(err) != engine.InvalidArgument {
					t.Errorf("%s: %v", field, err)
				}
			}
		}
	}
}

func TestConditionsOnTagsCanBeAlternatives(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p"))
	for _, tags := range [][]string{{"a"}, {"a", "b"}, {"c"}, nil} {
		et.Must(r.Start(t.Context(), engine.NewInstance{ProcessID: "p", Tags: tags}))(t)
	}
	either := api.Or(engine.Filter{api.Tagged("a", "b")}, engine.Filter{api.Tagged("c")})
	et.Equal(t, "matches", et.Must(r.SearchProcessInstances(t.Context(), engine.Query{Filter: engine.Filter{either}}))(t).Total, 2)
}
