// Package form draws the forms that Camunda Modeler makes, and turns what a
// person has entered in them into variables.
//
// Nothing is kept between requests. Form.Fill makes a Sheet from the present
// variables and from what the browser has posted, in three steps: load.go gives
// each component its parts and notes which were touched, settle.go evaluates
// conditions and computed values until they agree, and draw.go writes the HTML.
// Sheet.Submit then checks the rules and gives the variables that have changed.
package form

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Form is a form's file, with its expressions compiled.
type Form struct {
	root   component
	source jsontext.Value
}

// kind is a component's type, as the file has it.
type kind string

const (
	textField  kind = "textfield"
	textArea   kind = "textarea"
	number     kind = "number"
	dateTime   kind = "datetime"
	checkbox   kind = "checkbox"
	radio      kind = "radio"
	dropDown   kind = "select"
	checklist  kind = "checklist"
	tagList    kind = "taglist"
	filePicker kind = "filepicker"
	computed   kind = "expression"

	group       kind = "group"
	dynamicList kind = "dynamiclist"

	textView  kind = "text"
	htmlView  kind = "html"
	imageView kind = "image"
	frame     kind = "iframe"
	table     kind = "table"
	preview   kind = "documentPreview"
	button    kind = "button"
	spacer    kind = "spacer"
	separator kind = "separator"
)

var (
	fieldKinds = []kind{textField, textArea, number, dateTime, checkbox, radio, dropDown, checklist, tagList, filePicker, computed}
	otherKinds = []kind{group, dynamicList, textView, htmlView, imageView, frame, table, preview, button, spacer, separator}
)

// isField reports whether the kind stands for a value.
func (k kind) isField() bool   { return slices.Contains(fieldKinds, k) }
func (k kind) takesOne() bool  { return k == radio || k == dropDown }
func (k kind) takesMany() bool { return k == checklist || k == tagList }

// component is one entry of a form's file. Each kind uses only some of the settings.
type component struct {
	// position numbers the components of a form, since ids may be missing.
	position int

	Type        kind      `json:"type"`
	ID          string    `json:"id"`
	Key         string    `json:"key"`
	Label       *wording  `json:"label"`
	Description wording   `json:"description"`
	Default     setting   `json:"defaultValue"`
	Disabled    bool      `json:"disabled"`
	ReadOnly    condition `json:"readonly"`
	Validate    rules     `json:"validate"`
	Conditional struct {
		Hide condition `json:"hide"`
	} `json:"conditional"`
	Layout struct {
		Row     string `json:"row"`
		Columns int    `json:"columns"`
	} `json:"layout"`
	Appearance struct {
		Prefix wording `json:"prefixAdorner"`
		Suffix wording `json:"suffixAdorner"`
	} `json:"appearance"`

	Decimals  *int    `json:"decimalDigits"`
	Increment setting `json:"increment"`
	AsText    bool    `json:"serializeToString"`

	Subtype    string  `json:"subtype"`
	DateLabel  wording `json:"dateLabel"`
	TimeLabel  wording `json:"timeLabel"`
	TimeFormat string  `json:"timeSerializingFormat"`
	NoPast     bool    `json:"disallowPassedDates"`
	// Interval is in minutes. As in Modeler's preview it is for picking, and any minute can be typed.
	Interval jsontext.Value `json:"timeInterval"`

	Values           setting `json:"values"`
	ValuesKey        string  `json:"valuesKey"`
	ValuesExpression setting `json:"valuesExpression"`

	Accept   wording `json:"accept"`
	Multiple setting `json:"multiple"`

	Expression setting `json:"expression"`
	ComputeOn  string  `json:"computeOn"`

	Components []*component `json:"components"`
	// Path is a text. Early files have a list here, on fields, which means nothing.
	Path        setting `json:"path"`
	Outline     *bool   `json:"showOutline"`
	Alignment   string  `json:"verticalAlignment"`
	Repeats     *bool   `json:"isRepeating"`
	CanAdd      *bool   `json:"allowAddRemove"`
	Repetitions *int    `json:"defaultRepetitions"`

	Text              wording `json:"text"`
	Content           wording `json:"content"`
	Source            wording `json:"source"`
	Alt               wording `json:"alt"`
	URL               wording `json:"url"`
	Height            int     `json:"height"`
	MaxHeight         int     `json:"maxHeight"`
	DataSource        setting `json:"dataSource"`
	Columns           setting `json:"columns"`
	ColumnsExpression setting `json:"columnsExpression"`
	RowCount          int     `json:"rowCount"`
	Action            string  `json:"action"`
	Security          *struct {
		Scripts bool `json:"allowScripts"`
		Forms   bool `json:"allowForms"`
		Origin  bool `json:"allowSameOrigin"`
		Popups  bool `json:"allowPopups"`
	} `json:"security"`
}

type rules struct {
	Required       bool    `json:"required"`
	Min            setting `json:"min"`
	Max            setting `json:"max"`
	MinLength      setting `json:"minLength"`
	MaxLength      setting `json:"maxLength"`
	Pattern        string  `json:"pattern"`
	PatternMessage string  `json:"patternErrorMessage"`
	// Kind is "email" or "phone".
	Kind string `json:"validationType"`
}

// Read reads a form's JSON.
func Read(schema []byte) (*Form, error) {
	f := &Form{source: bytes.Clone(schema)}
	// Formatting takes the needless escapes out of names, for Mentions.
	if err := cmp.Or(json.Unmarshal(schema, &f.root), f.source.Format()); err != nil {
		return nil, fmt.Errorf("its file cannot be read: %w", err)
	}
	f.root.number(new(int))
	return f, f.root.checkChildren("", map[string]bool{})
}

// Mentions reports whether the form may read or write a variable.
func (f *Form) Mentions(name string) bool { return bytes.Contains(f.source, []byte(name)) }

// checkChildren refuses what could not be drawn, or could not be told apart when it is sent.
func (c *component) checkChildren(prefix string, taken map[string]bool) error {
	for _, child := range c.Components {
		if child == nil {
			return fmt.Errorf("%q has a component that is null", c.ID)
		}
		name, holdsValue := prefix+strings.Join(child.steps(), "."), child.Type.isField() || child.isList()
		switch {
		case !child.Type.isField() && !slices.Contains(otherKinds, child.Type):
			return fmt.Errorf("its component %q has the unknown type %q", cmp.Or(child.Key, child.ID), child.Type)
		case holdsValue && name == prefix:
			return fmt.Errorf("its %s %q has no key", child.Type, child.ID)
		case holdsValue && taken[name]:
			return fmt.Errorf("two of its fields have the key %q", name)
		}
		taken[name] = taken[name] || holdsValue
		if name != prefix {
			name += "."
		}
		if err := child.checkChildren(name, taken); err != nil {
			return err
		}
	}
	return nil
}

func (c *component) number(count *int) {
	if c != nil {
		*count++
		c.position = *count
		for _, child := range c.Components {
			child.number(count)
		}
	}
}

// steps is the key of a field or the path of a container, split at its dots.
func (c *component) steps() []string {
	text := ""
	if c.Type.isField() {
		text = c.Key
	} else if c.Type == group || c.Type == dynamicList {
		text, _ = c.Path.constant.(string)
	}
	if text == "" {
		return nil
	}
	return strings.Split(text, ".")
}

func (c *component) isList() bool { return c.Type == dynamicList && isOn(c.Repeats) }

// isOn reads a switch that is on unless the file says otherwise.
func isOn(setting *bool) bool { return setting == nil || *setting }
