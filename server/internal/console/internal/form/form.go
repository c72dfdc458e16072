// Package form reads the common fields of a Camunda form, and turns what a
// person has entered in them into variables.
package form

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Control says how a field is drawn. The first five are types of HTML's input element.
type Control string

// The controls. A field that cannot be drawn is Unsupported, and says why.
const (
	Text        Control = "text"
	Number      Control = "number"
	Date        Control = "date"
	Time        Control = "time"
	Checkbox    Control = "checkbox"
	Lines       Control = "lines"
	Choice      Control = "choice"
	Checklist   Control = "checklist"
	Heading     Control = "heading"
	Prose       Control = "prose"
	Unsupported Control = "unsupported"
)

// Field is one part of a form.
type Field struct {
	Control Control
	// Key names the variable.
	Key, Label, Description string
	Options                 []Option
	ReadOnly                bool
	Rules
	// Why says what keeps an Unsupported field from being drawn.
	Why string
	// Entered is what the control shows, as a browser would send it.
	Entered []string

	initial jsontext.Value
	// asText is set for a number that is stored as a string.
	asText bool
}

// Option is one value that can be chosen.
type Option struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Rules say what may be entered.
type Rules struct {
	Required  bool     `json:"required"`
	Min       *float64 `json:"min"`
	Max       *float64 `json:"max"`
	MinLength int      `json:"minLength"`
	MaxLength int      `json:"maxLength"`
	Pattern   string   `json:"pattern"`
	// Kind is "email" or "phone".
	Kind string `json:"validationType"`
}

// component is a field as the form's file has it. Its raw members may be expressions.
type component struct {
	Type        string           `json:"type"`
	Subtype     string           `json:"subtype"`
	Key         string           `json:"key"`
	Path        string           `json:"path"`
	Label       string           `json:"label"`
	DateLabel   string           `json:"dateLabel"`
	TimeLabel   string           `json:"timeLabel"`
	Description string           `json:"description"`
	Text        string           `json:"text"`
	Disabled    bool             `json:"disabled"`
	AsText      bool             `json:"serializeToString"`
	ReadOnly    jsontext.Value   `json:"readonly"`
	Default     jsontext.Value   `json:"defaultValue"`
	Values      jsontext.Value   `json:"values"`
	Validate    jsontext.Value   `json:"validate"`
	Components  []jsontext.Value `json:"components"`
	Conditional struct {
		Hide string `json:"hide"`
	} `json:"conditional"`
}

var controls = map[string]Control{
	"textfield": Text, "textarea": Lines, "number": Number, "checkbox": Checkbox, "select": Choice, "radio": Choice,
	"checklist": Checklist, "taglist": Checklist, "datetime date": Date, "datetime time": Time,
}

// Read lists the fields of a form's JSON, those inside groups included.
func Read(schema []byte) ([]Field, error) {
	var root component
	if err := json.Unmarshal(schema, &root); err != nil {
		return nil, fmt.Errorf("the form cannot be read: %w", err)
	}
	return root.children(), nil
}

func (c *component) children() (fields []Field) {
	for _, raw := range c.Components {
		var child component
		if err := json.Unmarshal(raw, &child); err != nil {
			fields = append(fields, Field{Control: Unsupported, Label: cmp.Or(child.Label, child.Key, "A field"), Why: "its settings cannot be read"})
			continue
		}
		fields = append(fields, child.fields()...)
	}
	return fields
}

func (c *component) fields() []Field {
	switch {
	case c.Type == "spacer" || c.Type == "separator" || c.Type == "button":
		return nil
	case c.Conditional.Hide != "":
		// field says that it cannot be drawn.
	case c.Type == "text" && !strings.HasPrefix(c.Text, "=") && !strings.Contains(c.Text, "{{"):
		return paragraphs(c.Text)
	case c.Type == "group" && c.Path == "":
		return append([]Field{{Control: Heading, Label: c.Label}}, c.children()...)
	}
	return []Field{c.field()}
}

// paragraphs shows Markdown as plain text, with its headings.
func paragraphs(markdown string) (fields []Field) {
	for text := range strings.SplitSeq(markdown, "\n\n") {
		if heading := strings.TrimLeft(text, "#"); heading != text {
			fields = append(fields, Field{Control: Heading, Label: strings.TrimSpace(heading)})
		} else {
			fields = append(fields, Field{Control: Prose, Label: text})
		}
	}
	return fields
}

func (c *component) field() Field {
	kind := strings.TrimSpace(c.Type + " " + c.Subtype)
	f := Field{
		Control: controls[kind], Key: c.Key, Label: cmp.Or(c.Label, c.DateLabel, c.TimeLabel, c.Key, c.Type), Description: c.Description,
		ReadOnly: c.Disabled || c.ReadOnly.Kind() == 't', initial: c.Default, asText: c.AsText,
	}
	switch {
	case c.Conditional.Hide != "":
		f.Why = "an expression decides whether it shows"
	case f.Control == "":
		f.Why = fmt.Sprintf("the console has no control of the type %q", kind)
	case c.Key == "" || strings.Contains(c.Key, "."):
		f.Why = "its key is not the name of a variable"
	case c.ReadOnly.Kind() == '"' || len(c.Validate) > 0 && json.Unmarshal(c.Validate, &f.Rules) != nil:
		f.Why = "an expression decides what may be entered"
	case (f.Control == Choice || f.Control == Checklist) && json.Unmarshal(c.Values, &f.Options) != nil:
		f.Why = "its options are not a fixed list of texts"
	}
	if f.Why != "" {
		f.Control = Unsupported
	}
	return f
}
