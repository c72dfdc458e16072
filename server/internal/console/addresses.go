package console

import (
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/belay-bpmn/belay/engine"
)

// Query is a parameter of the page's address.
func (r *request) Query(name string) string { return r.query.Get(name) }

// Path is the page's address without its parameters.
func (r *request) Path() string { return r.http.Request().URL.EscapedPath() }

// Here is the page's address with some parameters changed, given as names and values.
// A change starts again at the first page of a list.
func (r *request) Here(changes ...any) string {
	query := maps.Clone(r.query)
	query.Del("done")
	if len(changes) > 0 {
		query.Del("after")
	}
	return withQuery(r.Path(), query, changes)
}

// address is a path with parameters, given as names and values. Empty ones are left out.
func address(path string, parameters ...any) string { return withQuery(path, url.Values{}, parameters) }

func withQuery(path string, query url.Values, changes []any) string {
	for i := 0; i < len(changes); i += 2 {
		name, value := fmt.Sprint(changes[i]), fmt.Sprint(changes[i+1])
		query.Del(name)
		if value != "" {
			query.Set(name, value)
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

func instancePath(key engine.Key) string { return fmt.Sprint("/instances/", key) }

func processPath(id string) string { return "/processes/" + url.PathEscape(id) }

// notices are by the parameter "done". The texts are fixed, so that a link cannot put words in the console's mouth.
var notices = map[string]string{
	"retry": "The step is being tried again.", "save": "The variables are saved.",
	"apply": "The action has been applied.", "start": "The instance has started.", "deploy": "The files are deployed.",
	"complete": "The task is completed.", "delivered": "The message has reached this instance.",
	"kept": "Nothing waits for that message now. It is kept for its time to live.",

	failedAgain: "The step was tried again, and has failed again.",
}

const failedAgain = "again"

// Notice says what has just been done.
func (r *request) Notice() string { return notices[r.Query("done")] }

// IsNoticeBad reports whether what has been done did not help.
func (r *request) IsNoticeBad() bool { return r.Query("done") == failedAgain }

type link struct {
	Text, Address string
	IsCurrent     bool
}

// Tabs links to this page with each value of a parameter, given as values and their texts.
func (r *request) Tabs(parameter string, choices ...string) (tabs []link) {
	for i := 0; i < len(choices); i += 2 {
		tabs = append(tabs, link{choices[i+1], r.Here(parameter, choices[i]), r.Query(parameter) == choices[i]})
	}
	return tabs
}

// Sections is the main menu.
func (r *request) Sections() []link {
	sections := []link{{"Overview", "/", true}, {"Tasks", "/tasks", false}, {"Messages", "/publish", false}, {"Batches", "/batches", false}}
	if !r.MaySee("/") {
		return []link{{"Tasks", "/tasks", true}}
	}
	if r.MayPost("/deploy") {
		sections = append(sections, link{"Deploy", "/deploy", false})
	}
	for i := 1; i < len(sections); i++ {
		if strings.HasPrefix(r.Path(), sections[i].Address) {
			sections[0].IsCurrent, sections[i].IsCurrent = false, true
		}
	}
	return sections
}
