package form

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:embed form.html
var templateText string

var page = sync.OnceValue(func() *template.Template { return template.Must(template.New("form").Parse(templateText)) })

// Drawing is a sheet as HTML, to go inside a form element.
type Drawing struct {
	HTML template.HTML
	// HasSubmit is set if the form has a button of its own to send it.
	HasSubmit bool
}

type sheetView struct {
	Faults    []string
	Errors    []errorView
	Lines     [][]partView
	Carried   url.Values
	Submitted bool
}

type errorView struct{ Target, Text string }

// partView is what the template needs of a part. Each kind uses only some of it.
type partView struct {
	Kind kind
	// ID is that of the first control. Name is empty if the controls post nothing.
	ID, Name, Was, Seen                string
	Label, Description, Prefix, Suffix string
	// Title stands in for a label that is empty.
	Title              string
	Columns            int
	IsRequired, IsShut bool
	Errors             []Error

	Inputs  []inputView
	Options []optionView
	Accept  string
	IsMany  bool

	Lines      [][]partView
	Rows       []rowView
	HasOutline bool
	Alignment  string
	CanAdd     bool

	content
}

type inputView struct{ ID, Type, Mode, Label, Text, Min, Step, Note string }

type optionView struct {
	Label, Code, Address string
	IsChosen             bool
}

type rowView struct {
	ID     string
	Number int
	Lines  [][]partView
}

// Draw writes the sheet. Once the person has tried to send it, it shows the errors too.
func (s *Sheet) Draw(ctx context.Context) (Drawing, error) {
	defer s.resume(ctx)()
	if s.submitted && !s.isChecked {
		s.check(false)
	}
	var drawing Drawing
	view := sheetView{Lines: s.lines(s.top.parts), Carried: s.carried, Submitted: s.submitted}
	walk(s.top.parts, func(p *part) {
		drawing.HasSubmit = drawing.HasSubmit || p.Type == button && p.Action != "reset" && !p.isHidden && !p.isLocked
		for _, e := range p.errors {
			view.Errors = append(view.Errors, errorView{p.elementID(), e.Text})
		}
		if p.isHidden || p.isLocked || s.ReadOnly {
			s.carry(p)
		}
	})
	view.Faults = s.faults
	if !s.goesOn() {
		return drawing, s.err
	}
	var html strings.Builder
	err := page().Execute(&html, view)
	drawing.HTML = template.HTML(html.String())
	return drawing, err
}

// carry keeps what was typed into a control that posts nothing for now.
func (s *Sheet) carry(p *part) {
	if p.isTouched {
		s.carried[ValuePrefix+p.name], s.carried[wasPrefix+p.name] = p.typed, []string{p.was}
	}
	if p.isList() && s.Posted.Has(seenPrefix+p.name) && p.isHidden {
		s.carried.Set(seenPrefix+p.name, s.Posted.Get(seenPrefix+p.name))
	}
}

// lines puts side by side the parts that name the same row of the layout.
func (s *Sheet) lines(parts []*part) (lines [][]partView) {
	places := map[string]int{}
	for _, p := range parts {
		if p.isHidden || p.Type == computed || !s.goesOn() {
			continue
		}
		place, found := places[p.Layout.Row]
		if !found || p.Layout.Row == "" {
			place, lines = len(lines), append(lines, nil)
			places[p.Layout.Row] = place
		}
		lines[place] = append(lines[place], s.view(p))
	}
	return lines
}

// elementID stays the same while rows come and go, so that the focus does.
func (p *part) elementID() string {
	if p.Type.isField() || p.isList() {
		return "part-" + digest(p.name)
	}
	return "view-" + digest(fmt.Sprint(p.scope.prefix, " ", p.position))
}

// title is what errors and screen readers call a part.
func (s *Sheet) title(p *part) string {
	if p.Type == dateTime {
		return cmp.Or(at(s.timeLabels(p), 0), s.line(&p.TimeLabel, p.scope), p.Key)
	}
	return cmp.Or(s.line(p.Label, p.scope), strings.Join(p.steps(), "."), string(p.Type))
}

// timeLabels has one for each control. The editor leaves "Date time" in the label of the field itself.
func (s *Sheet) timeLabels(p *part) (labels []string) {
	if p.hasDate() {
		labels = append(labels, s.line(&p.DateLabel, p.scope))
	}
	if p.hasTime() {
		labels = append(labels, s.line(&p.TimeLabel, p.scope))
	}
	return labels
}

func (s *Sheet) view(p *part) partView {
	v := partView{
		Kind: p.Type, ID: p.elementID(), Columns: min(p.Layout.Columns, 16), Errors: p.errors,
		Label: s.line(p.Label, p.scope), Title: s.title(p), Description: s.line(&p.Description, p.scope),
		Prefix: s.line(&p.Appearance.Prefix, p.scope), Suffix: s.line(&p.Appearance.Suffix, p.scope),
		IsRequired: p.Validate.Required, IsShut: p.isLocked || s.ReadOnly,
		HasOutline: isOn(p.Outline), Alignment: p.Alignment, Lines: s.lines(p.children),
	}
	if !v.IsShut {
		v.Name, v.Was = p.name, p.was
	}
	switch {
	case p.isList():
		s.viewList(p, &v)
	case p.Type.isField():
		s.viewField(p, &v)
	case p.Type == dynamicList:
		v.Kind = group
	default:
		v.content = s.content(p)
	}
	return v
}

func (s *Sheet) viewList(p *part, v *partView) {
	v.CanAdd, v.Seen = isOn(p.CanAdd) && !v.IsShut, digest(encode(p.stored))
	if p.isStale {
		v.Seen = s.Posted.Get(seenPrefix + p.name)
	}
	for i, row := range p.rows {
		v.Rows = append(v.Rows, rowView{row.id, i + 1, s.lines(row.parts)})
	}
}

func (s *Sheet) viewField(p *part, v *partView) {
	texts := p.shown
	if p.takesTyped() {
		texts = p.typed
	}
	input := inputView{ID: v.ID, Type: "text", Text: at(texts, 0)}
	switch p.Type {
	case textField:
		input.Mode = map[string]string{"email": "email", "phone": "tel"}[p.Validate.Kind]
	case number:
		// The keypads for numbers have no minus on some phones.
		if least, isNumber := asNumber(p.Validate.Min.constant); isNumber && least.Sign() >= 0 {
			input.Mode = "decimal"
		}
	case dateTime:
		v.Inputs = s.timeInputs(p, texts)
		return
	case filePicker:
		v.Accept, v.IsMany = s.line(&p.Accept, p.scope), p.allowsMany
		for _, reference := range references(p.current) {
			d := documentOf(reference)
			v.Options = append(v.Options, optionView{d.Name, encode(reference), s.addressOf(d), true})
		}
	case radio, dropDown, checklist, tagList:
		v.Options = p.optionViews(texts)
	}
	v.Inputs = []inputView{input}
}

func (p *part) optionViews(chosen []string) (views []optionView) {
	for _, o := range p.options {
		views = append(views, optionView{Label: o.label, Code: o.code, IsChosen: slices.Contains(chosen, o.code)})
	}
	for _, code := range p.shown {
		if !p.offers(code) {
			views = append(views, optionView{Label: display(decode(code)) + " (not in the list)", Code: code, IsChosen: slices.Contains(chosen, code)})
		}
	}
	return views
}

func (s *Sheet) timeInputs(p *part, texts []string) (inputs []inputView) {
	for i, label := range s.timeLabels(p) {
		input := inputView{ID: p.elementID(), Type: "date", Label: label, Text: at(texts, i)}
		if i == 1 {
			input.ID += "-time"
		}
		if i == 1 || !p.hasDate() {
			input.Type = "time"
			if minutes, _ := strconv.Atoi(string(p.Interval)); minutes > 1 {
				input.Min, input.Step = "00:00", strconv.Itoa(60*minutes) // without a minimum, steps would count from the value
			}
			if p.TimeFormat == "utc_offset" || p.TimeFormat == "utc_normalized" {
				input.Note = s.Now.Location().String()
			}
		} else if p.NoPast {
			input.Min = s.Now.Format(time.DateOnly)
		}
		inputs = append(inputs, input)
	}
	return inputs
}

// addressOf is empty for a file that has only just been picked, and so is not yet the task's.
func (s *Sheet) addressOf(d Document) string {
	if s.DocumentAddress == nil || !s.refersTo(d.ID) {
		return ""
	}
	return s.DocumentAddress(d)
}
