package console

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/belay-bpmn/belay/engine"
)

// htmlForm gives a form's fields their values: those that were typed, if this form has just been refused.
// A form that a script has sent gets none, since drafts.js keeps them.
type htmlForm struct {
	ID, Action string
	// Subject is the key of what the form acts on, if the page has several.
	Subject engine.Key
	typed   url.Values
}

// Form describes the form for an action of the page.
func (r *request) Form(action string, subject engine.Key) htmlForm {
	f := htmlForm{ID: fmt.Sprint(action, "-", subject), Action: action, Subject: subject}
	if !r.isScripted() && r.posted.Get("do") == action && r.subject() == subject {
		f.typed = r.posted
	}
	return f
}

// subject is that of the form that was posted.
func (r *request) subject() engine.Key { return parseKey(r.posted.Get("subject")) }

// Value is what a field shows.
func (f htmlForm) Value(name, initial string) string {
	if f.typed == nil {
		return initial
	}
	return f.typed.Get(name)
}

// typedVariables reads the field that holds a JSON object.
func (r *request) typedVariables() (engine.Variables, error) {
	return engine.ParseVariables([]byte(strings.TrimSpace(r.posted.Get("variables"))))
}

// typedList reads a field of names with commas between them. It is nil if there are none.
func (r *request) typedList(field string) (names []string) {
	for name := range strings.SplitSeq(r.posted.Get(field), ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}
