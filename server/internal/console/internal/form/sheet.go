package form

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/jsonparts"
)

type (
	value  = expressions.Value
	object = expressions.Context
)

// The limits of one filling, which any person with a task can ask for.
const (
	maxParts = 20_000
	// maxBytes bounds the decoded variables, and also the options, values and texts that the parts hold.
	maxBytes    = 48 << 20
	maxFillTime = 5 * time.Second
)

var expressionLimits = expressions.Limits{Steps: 1_000_000, Bytes: 8 << 20}

// Input is what a form is filled with.
type Input struct {
	Variables api.Variables
	// Posted is what the browser has sent, or nil when the form is first shown.
	Posted url.Values
	// Now is in the person's time zone.
	Now time.Time
	// ReadOnly shows the form to somebody who cannot send it.
	ReadOnly bool
	// Sites are the origins from which images and frames may be loaded.
	Sites []string
	// DocumentAddress says where the browser finds a document.
	DocumentAddress func(Document) string
}

// Sheet is a form that is filled in.
type Sheet struct {
	Input
	ctx   context.Context
	top   *scope
	size  int
	bytes int
	// err is set once a limit is passed. Nothing is evaluated from then on.
	err error
	// faults are mistakes in the form itself.
	faults []string
	// submitted is set once the person has tried to send the form, so that errors show.
	submitted bool
	isChecked bool
	// carried holds what was typed into controls that are hidden or locked for now.
	carried url.Values
	// held has the ids of the documents that the variables refer to.
	held map[string]bool
}

// scope is the whole form, or one row of a dynamic list.
type scope struct {
	// id tells a row from the others, whatever is added and removed: its index in
	// the variable, or "new" and a number. prefix begins the names of its controls.
	id, prefix string
	parent     *scope
	// indexes are the positions of the row and of those around it, from 1.
	indexes []value
	// stored is what the variables hold for it, and never changes. data is what expressions see.
	stored value
	data   *object
	// isStandIn is set on a row that is shown because the variable is not a list.
	isStandIn bool
	parts     []*part
}

// part is a component in one scope.
type part struct {
	*component
	scope *scope
	// path leads from the scope to the value, and name from the top.
	path []string
	name string

	// stored is the value in the variables. isStored is also set if something
	// else stands in its place, which must not be overwritten unasked.
	stored   value
	isStored bool
	// initial is the stored value or the default, as the field understands it. shown is that as the text of its controls.
	initial value
	shown   []string
	// typed is the text of the controls as they were posted, if the person has touched them.
	typed     []string
	isTouched bool
	// was is the digest of what the controls showed before they were touched.
	was string
	// isStale is set if the variable has changed under what was typed.
	isStale bool

	isHidden, wasHiddenAtFirst bool
	isLocked, wasLockedAtFirst bool
	options                    []option
	allowsMany                 bool
	current                    value
	// bytes is what its options or its computed value add to the sheet.
	bytes int
	// unreadable says why what was typed is no value.
	unreadable *Error
	errors     []Error

	children []*part
	rows     []*scope
}

// Fill lays the variables and what was posted into the form.
func (f *Form) Fill(ctx context.Context, in Input) (*Sheet, error) {
	text := in.Variables.JSON()
	if jsonparts.DecodedBytes(text) > maxBytes {
		return nil, fmt.Errorf("the variables that it reads take more than %d bytes of memory", maxBytes)
	}
	variables, err := expressions.FromJSON(text)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, maxFillTime)
	defer cancel()
	if in.Posted.Get(editField) == "reset" {
		in.Posted = nil
	}
	s := &Sheet{Input: in, ctx: ctx, submitted: in.Posted.Has(submittedField), carried: url.Values{}}
	s.top = &scope{stored: variables, data: deepCopy(variables).(*object)}
	s.top.parts = s.load(f.root.Components, s.top, nil)
	s.settle(false)
	if in.Posted != nil {
		s.settle(true)
	}
	return s, s.err
}

// resume gives a later step its own time.
func (s *Sheet) resume(ctx context.Context) (cancel func()) {
	s.ctx, cancel = context.WithTimeout(ctx, maxFillTime)
	return cancel
}

// goesOn reports whether the sheet is within its limits.
func (s *Sheet) goesOn() bool {
	if s.err == nil && s.ctx.Err() != nil {
		s.err = fmt.Errorf("its expressions take longer than %v", maxFillTime)
	} else if s.err == nil && s.size > maxParts {
		s.err = fmt.Errorf("with these variables it has more than %d parts", maxParts)
	} else if s.err == nil && s.bytes > maxBytes {
		s.err = fmt.Errorf("with these variables its options, values and texts take more than %d bytes", maxBytes)
	}
	return s.err == nil
}

// weigh replaces what a part holds.
func (s *Sheet) weigh(p *part, bytes int) { s.bytes, p.bytes = s.bytes+bytes-p.bytes, bytes }

// counted is for a text that goes into the page.
func (s *Sheet) counted(text string) string {
	const bytesPerText = 16
	s.bytes += bytesPerText + len(text)
	return text
}

func (s *Sheet) fault(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.faults, text) {
		s.faults = append(s.faults, text)
	}
}

// walk visits parts, each before those inside it.
func walk(parts []*part, visit func(*part)) {
	for _, p := range parts {
		visit(p)
		walk(p.children, visit)
		for _, row := range p.rows {
			walk(row.parts, visit)
		}
	}
}

// itemOf is the item of a list's variable that a row shows, or nil for a new row.
func (sc *scope) itemOf(items []value) value {
	if i, err := strconv.Atoi(sc.id); err == nil && i >= 0 && i < len(items) {
		return items[i]
	}
	return nil
}

// takesTyped reports whether what was typed counts. A field that locks itself as
// the person goes on keeps its text; one that was never open takes none.
func (p *part) takesTyped() bool {
	return p.isTouched && !p.isHidden && !p.Disabled && (!p.isLocked || !p.wasLockedAtFirst)
}
