package console

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// taskChoice says which tasks a list has. Searches see to it for the engine's tasks, and passes for jobs.
type taskChoice struct {
	isCompleted, isUnclaimed bool
	assignee, group          string
	// person, if set, keeps the tasks that are theirs, or are unclaimed and offered to them, their groups or everybody.
	person string
	groups []string
}

func (c taskChoice) filter() engine.Filter {
	unclaimed := api.Where("assignee", api.Exists, false)
	filter := engine.Filter{api.In("state", "CREATED", "ASSIGNING", "UPDATING", "COMPLETING")}
	if c.isCompleted {
		filter = engine.Filter{api.Equal("state", "COMPLETED")}
	}
	if c.isUnclaimed {
		filter = append(filter, unclaimed)
	}
	if c.assignee != "" {
		filter = append(filter, api.Equal("assignee", c.assignee))
	}
	if c.group != "" {
		filter = append(filter, api.Equal("candidateGroup", c.group))
	}
	if c.person == "" {
		return filter
	}
	ways := []engine.Filter{
		{api.Equal("assignee", c.person)}, {unclaimed, api.Equal("candidateUser", c.person)},
		{unclaimed, api.Where("candidateUser", api.Exists, false), api.Where("candidateGroup", api.Exists, false)},
	}
	if len(c.groups) > 0 {
		ways = append(ways, engine.Filter{unclaimed, api.In("candidateGroup", c.groups...)})
	}
	return append(filter, api.Or(ways...))
}

func (c taskChoice) passes(t task) bool {
	isOffered := len(t.CandidateUsers)+len(t.CandidateGroups) == 0 || slices.Contains(t.CandidateUsers, c.person) ||
		slices.ContainsFunc(c.groups, func(group string) bool { return slices.Contains(t.CandidateGroups, group) })
	return (!c.isUnclaimed || t.Assignee == "") && (c.assignee == "" || t.Assignee == c.assignee) &&
		(c.group == "" || slices.Contains(t.CandidateGroups, c.group)) &&
		(c.person == "" || t.Assignee == c.person || t.Assignee == "" && isOffered)
}

func (r *request) taskChoice() taskChoice {
	show := r.Query("show")
	c := taskChoice{isCompleted: show == "completed", isUnclaimed: show == "unclaimed", assignee: r.Query("assignee"), group: r.Query("candidateGroup")}
	if show == "mine" {
		c.assignee = cmp.Or(c.assignee, r.Actor)
	}
	if show == "" && c.assignee == "" && c.group == "" && r.CanWrite {
		c.person, c.groups = r.Actor, access.Groups(r.ctx)
	}
	return c
}

// maxListedTasks bounds how far a list of tasks goes, and how many jobs it looks through.
const maxListedTasks = 10_000

type tasksView struct {
	Items       []task
	First, Next string
	Tabs        []link
	// IsCut is set if there may be tasks that no page of the list reaches.
	IsCut bool
	// StartForms are for those who have no other way to them.
	StartForms []api.ProcessDefinition
}

func showTasks(r *request) (v tasksView, err error) {
	r.Live, v.Tabs = true, r.taskTabs()
	from, _ := strconv.Atoi(r.Query("after"))
	from = min(max(from, 0), maxListedTasks-pageSize)
	all, isCut, err := r.findTasks(r.taskChoice(), min(from+pageSize+1, maxListedTasks))
	if err != nil {
		return v, err
	}
	v.Items, v.IsCut = all[min(from, len(all)):min(from+pageSize, len(all))], isCut
	if from > 0 {
		v.First = r.Here("after", "")
	}
	if next := from + pageSize; next < min(len(all), maxListedTasks) {
		v.Next = r.Here("after", next)
	}
	if !r.MaySee("/") {
		if v.StartForms, err = r.startable(); err != nil {
			return v, err
		}
	}
	return v, r.addInstances(v.Items)
}

// taskTabs leave the filters behind, which would often contradict them.
func (r *request) taskTabs() (tabs []link) {
	names := [][2]string{{"", "For me"}, {"mine", "Mine"}, {"unclaimed", "Unclaimed"}, {"all", "All open"}, {"completed", "Completed"}}
	if r.Actor == "" || !r.CanWrite {
		names = [][2]string{{"", "Open"}, {"unclaimed", "Unclaimed"}, {"completed", "Completed"}}
	}
	for _, name := range names {
		tabs = append(tabs, link{Text: name[1], Address: address("/tasks", "show", name[0]), IsCurrent: r.Query("show") == name[0]})
	}
	return tabs
}

// findTasks gives at least the first few of the chosen tasks of both kinds: the most urgent, or the last completed.
func (r *request) findTasks(c taskChoice, limit int) (tasks []task, isCut bool, err error) {
	own, jobs, order := first(limit, append(c.filter(), access.TaskFilter(r.ctx)...)...), first(maxListedTasks), byUrgency
	own.Sort, jobs.Filter = []api.Order{{Field: "priority", Descending: true}, {Field: "dueDate"}}, taskJobs(api.In("state", openJobStates...))
	if c.isCompleted {
		own.Sort, order = []api.Order{{Field: "completionDate", Descending: true}}, byLatestEnd
		jobs.Sort, jobs.Filter = []api.Order{{Field: "endTime", Descending: true}}, taskJobs(api.Equal("state", "COMPLETED"))
	}
	if c.assignee == "" && c.group == "" && c.person == "" && c.isCompleted && access.May(r.ctx, access.Reading) {
		jobs.Page.Limit = limit
	}
	managed, err := r.engine.SearchUserTasks(r.ctx, own)
	if err != nil {
		return nil, false, err
	}
	for _, t := range managed.Items {
		tasks = append(tasks, task{UserTask: t})
	}
	found, err := r.engine.SearchJobs(r.ctx, jobs)
	for _, job := range found.Items {
		if t := taskOfJob(job); c.passes(t) && access.SeesTask(r.ctx, t.UserTask) && t.IsOpen() != c.isCompleted {
			tasks = append(tasks, t)
		}
	}
	slices.SortStableFunc(tasks, order)
	return tasks, max(len(managed.Items), len(found.Items)) == maxListedTasks, err
}

var openJobStates = []string{"CREATED", "FAILED", "TIMED_OUT", "RETRIES_UPDATED"}

func byUrgency(a, b task) int {
	never := time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)
	due := func(t task) time.Time {
		if t.DueDate.IsZero() {
			return never
		}
		return t.DueDate
	}
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), due(a).Compare(due(b)), cmp.Compare(a.Key, b.Key))
}

func byLatestEnd(a, b task) int { return b.EndedAt.Compare(a.EndedAt) }
