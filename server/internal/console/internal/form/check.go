package form

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/belay-bpmn/belay/expressions"
)

// Error is a rule that a field breaks.
type Error struct {
	// Field is the field's key, after the paths around it. Text is a sentence for people.
	Field, Rule, Text string
}

// staleRule is broken by typing over a value that has changed since it was shown.
const staleRule = "stale"

// check finds the errors of every field that shows. Only a submission is told of
// a choice or a variable that has changed, since being told settles it.
func (s *Sheet) check(isSubmission bool) (all []Error) {
	walk(s.top.parts, func(p *part) {
		if p.errors = nil; p.isHidden || p.Disabled || !s.goesOn() {
			return
		}
		if isSubmission && p.isStale && (p.isList() || p.takesTyped()) {
			p.fail(staleRule, "was changed by somebody else while you were typing%s. Send the form again to keep yours", p.describeStored())
			p.was, p.isStale = digest(p.shown...), false
		}
		if p.unreadable != nil && (isSubmission || p.unreadable != &notOffered) {
			p.fail(p.unreadable.Rule, "%s", p.unreadable.Text)
		} else if p.Type.isField() {
			s.checkField(p)
		}
		for i := range p.errors {
			if e := &p.errors[i]; e.Rule != "pattern" || p.Validate.PatternMessage == "" {
				e.Text = s.title(p) + " " + e.Text + "."
			}
		}
		all = append(all, p.errors...)
	})
	return all
}

func (p *part) fail(rule, format string, args ...any) {
	p.errors = append(p.errors, Error{p.name, rule, fmt.Sprintf(format, args...)})
}

func (p *part) describeStored() string {
	if !isPlain(p.stored) {
		return ""
	}
	return fmt.Sprintf(", to %.200s", expressions.Format(p.stored))
}

func (s *Sheet) checkField(p *part) {
	items, isList := p.current.([]value)
	if p.current == nil || p.current == "" || isList && len(items) == 0 || p.Type == checkbox && p.current == false {
		if p.Validate.Required {
			p.fail("required", "is required")
		}
		return
	}
	switch p.Type {
	case number:
		s.checkNumber(p)
	case textField, textArea:
		s.checkText(p, display(p.current))
	case dateTime:
		// A date that was right when it was set does not hold up the task.
		if p.NoPast && p.hasDate() && p.takesTyped() && at(p.typed, 0) < s.Now.Format(time.DateOnly) {
			p.fail("past", "must not be in the past")
		}
	case filePicker:
		accept := s.line(&p.Accept, p.scope)
		for _, reference := range references(p.current) {
			if d := documentOf(reference); !slices.Contains(p.shown, encode(reference)) && !accepts(accept, d) {
				p.fail("accept", "takes only %s, which %s is not", accept, d.Name)
			}
		}
	}
}

// bound evaluates a limit. One that is null does not apply.
func (s *Sheet) bound(p *part, limit setting) (expressions.Number, bool) {
	v := s.resolve(limit, s.in(p.scope))
	n, isNumber := asNumber(v)
	if !isNumber && v != nil && v != "" {
		p.fail("limit", "cannot be checked, because its limit is %s", expressions.Describe(v))
	}
	return n, isNumber
}

func (s *Sheet) checkNumber(p *part) {
	n, _ := asNumber(p.current)
	if p.Decimals != nil && *p.Decimals >= 0 {
		shift, _ := asNumber(fmt.Sprint("1e", min(*p.Decimals, 100)))
		if shifted, _ := n.Mul(shift); !shifted.IsInteger() && *p.Decimals == 0 {
			p.fail("decimals", "must be a whole number")
		} else if !shifted.IsInteger() {
			p.fail("decimals", "must have no more decimal places than %d", *p.Decimals)
		}
	}
	if step, applies := s.bound(p, p.Increment); applies && step.Sign() != 0 {
		if rest, _ := n.Mod(step); rest.Sign() != 0 {
			p.fail("increment", "must be a multiple of %s", step)
		}
	}
	if least, applies := s.bound(p, p.Validate.Min); applies && n.Cmp(least) < 0 {
		p.fail("min", "must be at least %s", least)
	}
	if most, applies := s.bound(p, p.Validate.Max); applies && n.Cmp(most) > 0 {
		p.fail("max", "must be at most %s", most)
	}
}

var (
	// emailAddress is what HTML calls a valid address.
	emailAddress = regexp.MustCompile(`(?i)^[\w.!#$%&'*+/=?^\x60{|}~-]+@` + hostLabel + `(\.` + hostLabel + `)*$`)
	phoneNumber  = regexp.MustCompile(`^(\+|00)[1-9][0-9]{5,22}$`)
)

const hostLabel = `[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?`

func (s *Sheet) checkText(p *part, text string) {
	if p.Validate.Pattern != "" {
		p.checkPattern(text)
	}
	length := expressions.Int(int64(utf8.RuneCountInString(strings.TrimSpace(text))))
	if least, applies := s.bound(p, p.Validate.MinLength); applies && length.Cmp(least) < 0 {
		p.fail("minLength", "must have at least %s characters", least)
	}
	if most, applies := s.bound(p, p.Validate.MaxLength); applies && length.Cmp(most) > 0 {
		p.fail("maxLength", "must have at most %s characters", most)
	}
	if p.Validate.Kind == "email" && !emailAddress.MatchString(text) {
		p.fail("email", "must be an e-mail address")
	}
	if p.Validate.Kind == "phone" && !phoneNumber.MatchString(text) {
		p.fail("phone", "must be a phone number with its country code and no spaces, such as +441632960123")
	}
}

const maxMatchTime = time.Second

// checkPattern reads the pattern as JavaScript does, for which forms are written.
func (p *part) checkPattern(text string) {
	pattern, err := regexp2.Compile(p.Validate.Pattern, regexp2.ECMAScript)
	if err != nil {
		p.fail("limit", "cannot be checked, because its pattern is wrong: %v", err)
		return
	}
	pattern.MatchTimeout = maxMatchTime
	switch matches, err := pattern.MatchString(text); {
	case err != nil:
		p.fail("limit", "cannot be checked, because its pattern takes too long")
	case !matches && p.Validate.PatternMessage != "":
		p.fail("pattern", "%s", p.Validate.PatternMessage)
	case !matches:
		p.fail("pattern", "must match the pattern %s", p.Validate.Pattern)
	}
}
