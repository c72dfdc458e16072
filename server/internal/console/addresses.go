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
	query := r.lasting()
	if len(changes) > 0 {
		query.Del("after")
	}
	return withQuery(r.Path(), query, changes)
}

// lasting is the page's parameters without those of its notice.
func (r *request) lasting() url.Values {
	query := maps.Clone(r.query)
	query.Del("done")
	query.Del("at")
	return query
}

// Others gives the parameters that a form must carry along, if it has fields for those that are named.
func (r *request) Others(fields ...string) url.Values {
	query := r.lasting()
	for _, name := range append(fields, "after") {
		query.Del(name)
	}
	return query
}

// Again is the address at which the page refreshes itself.
func (r *request) Again() string { return withQuery(r.Path(), r.query, nil) }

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

func incidentPath(instance, incident engine.Key) string {
	return address(instancePath(instance), "incident", incident)
}

func processPath(id string) string { return "/processes/" + url.PathEscape(id) }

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
	sections := []link{{"Overview", "/", true}, {"Instances", "/instances", false}, {"Tasks", "/tasks", false}, {"Jobs", "/jobs", false}, {"Messages", "/publish", false}, {"Batches", "/batches", false}}
	if !r.MaySee("/") {
		return []link{{"Tasks", "/tasks", true}}
	}
	if r.MayPost("/deploy") {
		sections = append(sections, link{"Deploy", "/deploy", false})
	}
	for i := 1; i < len(sections); i++ {
		if strings.HasPrefix(r.Path(), sections[i].Address) || sections[i].Address == "/deploy" && strings.HasPrefix(r.Path(), "/rehearsals/") {
			sections[0].IsCurrent, sections[i].IsCurrent = false, true
		}
	}
	return sections
}
