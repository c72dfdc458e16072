package connectors

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/sandbox"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

var corpus = filepath.Join("..", "..", "shared", "corpus", "diagrams")

// corpusCase says what a diagram is started with, and what else it needs if it cannot end.
type corpusCase struct {
	variables string
	// lacking stands in for files that the corpus does not have.
	lacking []engine.Resource
	// needs is in words, and stopsWith is what Belay says.
	needs, stopsWith string
}

// These are sketches, which Camunda's linter finds errors in too.
var unfinished = corpusCase{needs: "its elements to be filled in", stopsWith: "has no input collection"}

const quantum = `{"sidecarUrl": "https://stand-in.invalid", "ibmqStatus": "COMPLETED"}`

var corpusCases = map[string]corpusCase{
	"1._Reasoning_Acting_Agent.bpmn":                 unfinished,
	"2._Modern_Tool_Use.bpmn":                        unfinished,
	"3._Agentic_Retrieval-Augmented_Generation.bpmn": unfinished,
	"4._Agent_Self-Reflection.bpmn":                  unfinished,
	"6._Human_in_the_Loop.bpmn":                      unfinished,
	"c8-send-newsletter.bpmn":                        {needs: "a valid timer", stopsWith: `"PT1D"`},
	"outboundConnectorError.bpmn":                    {needs: "a URL, which it lacks on purpose", stopsWith: "the input url is missing"},

	"ad-hoc-sub-process.agentic.bpmn": {variables: `{"toolCall": {"id": 1, "url": "https://stand-in.invalid", "searchQuery": "soup"}, "userSatisfied": true}`, lacking: []engine.Resource{
		{Name: "feedback.form", Content: []byte(`{"id": "ai-agent-chat-user-feedback", "type": "default", "components": []}`)}}},
	"Claim_Handling.bpmn":                       {variables: `{"policyNumber": "1", "additionalInformation": "none"}`, lacking: []engine.Resource{et.Process("claimNotificationLetterExtraction")}},
	"ecommerce-agent.bpmn":                      {variables: `{"toolCall": {"rmaId": "r", "sku": "s", "quantity": "1"}}`},
	"c8-multi-region-dummy-connector-flow.bpmn": {variables: `{"URL": "https://stand-in.invalid"}`},
	"single-webhook-boundary.bpmn":              {variables: `{"myCorrKey": "k", "val1": "k"}`},
	"single-webhook-subprocess.bpmn":            {variables: `{"myCorrKey": "k"}`},
	"grover-search-workflow.bpmn":               {variables: quantum},
	"qaoa-max-cut-workflow.bpmn":                {variables: quantum},
}

// standInAnswer has something for each service that the corpus calls.
const standInAnswer = `{"access_token": "stand-in-token", "id": 1, "records": [], "recipes": [], "converged": true, "choices": [{"message": {"content": "true"}}]}`

// toStandIn sends each request to one address, so that no real host is called or even looked up.
type toStandIn string

func (host toStandIn) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host = "http", string(host)
	return http.DefaultTransport.RoundTrip(request)
}

func TestTheCorpusRunsAgainstAStandIn(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(corpus, "*", "*.bpmn"))
	if len(paths) == 0 {
		t.Skip("the corpus is absent")
	}
	standIn := toStandIn(strings.TrimPrefix(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, standInAnswer)
	}), "http://"))
	usesConnectors, found := regexp.MustCompile(`io\.camunda:(http-json|webhook|sendMessage):1`), 0
	for _, path := range paths {
		content := et.Must(os.ReadFile(path))(t)
		if !usesConnectors.Match(content) {
			continue
		}
		found++
		t.Run(filepath.Base(path), func(t *testing.T) {
			r := on(et.Open(t, engine.Config{Logger: slog.New(slog.DiscardHandler)}), Config{newTransport: func(*tls.Config) http.RoundTripper { return standIn }})
			for _, name := range regexp.MustCompile(`secrets\.(\w+)`).FindAllSubmatch(content, -1) {
				r.setSecret(string(name[1]), "https://stand-in.invalid")
			}
			c := corpusCases[filepath.Base(path)]
			for _, file := range c.lacking {
				r.MustDeploy(file)
			}
			stop := r.runFile(path, cmp.Or(c.variables, "{}"))
			if (stop == "") != (c.needs == "") || !strings.Contains(stop, c.stopsWith) {
				t.Errorf("it stops with %q, and should need %q", stop, c.needs)
			}
		})
	}
	if found < 25 {
		t.Errorf("only %d diagrams use connectors", found)
	}
}

// runFile starts each process of a file, by each of its webhooks if it has any, and says why one did not end.
func (r *rig) runFile(path, variables string) (stop string) {
	var loader project.Loader
	files := et.Must(loader.Files(path))(r.T)
	if _, err := r.Deploy(r.Context(), project.Resources(loader.WithNeeded(files))...); err != nil {
		return err.Error()
	}
	d := &driver{rig: r, body: variables, processes: map[string]*bpmn.Process{}, done: map[api.Key]bool{}, now: time.Now()}
	r.Check(r.PinClock(r.Context(), d.now))
	for _, file := range loader.WithNeeded(files) {
		for _, p := range file.Processes {
			d.processes[p.ID] = p
		}
	}
	for _, p := range files[0].Processes {
		for _, n := range p.Root.Children {
			if n.Kind == bpmn.StartEvent && stop == "" {
				stop = cmp.Or(d.start(n), d.finish())
			}
		}
	}
	return stop
}

// driver plays the workers, people and senders that a diagram has besides its connectors.
type driver struct {
	*rig
	body      string
	processes map[string]*bpmn.Process
	done      map[api.Key]bool
	now       time.Time
}

func (d *driver) start(n *bpmn.Node) (stop string) {
	variables := d.Variables("%s", d.body)
	switch {
	case n.Webhook != nil:
		return d.callWebhook(n)
	case n.Event.Type == bpmn.MessageEvent:
		et.Must(d.Correlate(d.Context(), engine.Message{Name: n.Event.Name.Source(), Variables: variables}))(d.T)
	default:
		d.MustStart(n.Process.ID, variables)
	}
	return ""
}

func (d *driver) callWebhook(n *bpmn.Node) (stop string) {
	if answer, _ := d.request(cmp.Or(n.Webhook.Method, http.MethodPost), n.Webhook.Path, d.body); !strings.HasPrefix(answer, "200") {
		return answer
	}
	return ""
}

func (d *driver) finish() (stop string) {
	for moves := 0; moves < 200; {
		d.Check(d.Settle(d.Context()))
		var tokens []api.Token
		for _, in := range et.Must(d.SearchProcessInstances(d.Context(), engine.Query{Filter: engine.Filter{api.Equal("state", "ACTIVE")}}))(d.T).Items {
			tokens = append(tokens, et.Must(sandbox.Tokens(d.Context(), d.Engine, []sandbox.Instance{{Key: in.Key, State: sandbox.Active}}))(d.T)...)
		}
		if len(tokens) == 0 {
			return ""
		}
		if isCalling(tokens) {
			time.Sleep(time.Millisecond)
		} else if stop = d.move(tokens); stop != "" {
			return stop
		} else {
			moves++
		}
	}
	return "it goes round and round"
}

func isCalling(tokens []api.Token) bool {
	for _, t := range tokens {
		if job := t.Job; job != nil && (job.Type == bpmn.RESTConnector || job.Type == bpmn.MessageConnector) && (job.State == api.JobReady || job.State == api.JobLocked) {
			return true
		}
	}
	return false
}

func (d *driver) move(tokens []api.Token) (stop string) {
	for _, t := range tokens {
		if t.Incident != nil {
			return t.Node.ID + ": " + t.Incident.Message
		}
	}
	for _, t := range tokens {
		n := d.nodeOf(t)
		switch {
		case t.Job != nil && t.Job.State == api.JobReady && t.Children == 0:
			d.Check(d.Begin(d.Context(), d.completion(t, n)))
			return ""
		case t.Task != nil && t.Job == nil:
			d.Check(d.Begin(d.Context(), engine.CompleteTask{Task: t.Task.Key, Variables: d.Variables("%s", d.body)}))
			return ""
		case n.Webhook != nil && !d.done[t.Key]:
			d.done[t.Key] = true
			return d.callWebhook(n)
		}
	}
	if due := et.Must(d.NextDue(d.Context()))(d.T); !due.IsZero() {
		d.Check(d.PinClock(d.Context(), due))
		return ""
	}
	open := et.Must(d.SearchMessageSubscriptions(d.Context(), engine.Query{Filter: engine.Filter{api.Equal("messageSubscriptionState", "CREATED")}}))(d.T).Items
	if len(open) == 0 {
		return fmt.Sprint("it waits at ", tokens[len(tokens)-1].Node.ID)
	}
	last := open[len(open)-1]
	et.Must(d.Correlate(d.Context(), engine.Message{Name: last.MessageName, CorrelationKey: last.CorrelationKey}))(d.T)
	return ""
}

// completion has an agent use each of its connector tools once.
func (d *driver) completion(t api.Token, n *bpmn.Node) engine.CompleteJob {
	c := engine.CompleteJob{Job: t.Job.Key, Variables: d.Variables("%s", d.body)}
	for _, tool := range n.Children {
		if tool.Job != nil && tool.Job.Connector != nil && len(tool.Incoming) == 0 && !d.done[t.Key] {
			c.Activate = append(c.Activate, api.AdHocActivation{ElementID: tool.ID, Variables: c.Variables})
		}
	}
	d.done[t.Key], c.Fulfilled = true, t.Job.Kind == api.AdHocJob && c.Activate == nil
	return c
}

func (d *driver) nodeOf(t api.Token) *bpmn.Node {
	return d.processes[et.Must(d.ProcessDefinition(d.Context(), t.Definition))(d.T).ID].Nodes[t.Node.ID]
}
