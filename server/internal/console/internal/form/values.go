package form

import (
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// HasValue reports whether the field is a control that stands for a variable.
func (f *Field) HasValue() bool {
	return f.Control != Heading && f.Control != Prose && f.Control != Unsupported
}

// First is what a control with a single value shows.
func (f *Field) First() string {
	if len(f.Entered) == 0 {
		return ""
	}
	return f.Entered[0]
}

// Has reports whether a value is among those entered.
func (f *Field) Has(value string) bool { return slices.Contains(f.Entered, value) }

// Fill shows a variable's JSON in the field or, if there is none, the field's default.
func (f *Field) Fill(value jsontext.Value) {
	if len(value) == 0 {
		value = f.initial
	}
	var text string
	switch {
	case len(value) == 0 || value.Kind() == 'n':
	case f.Control == Checklist && json.Unmarshal(value, &f.Entered) == nil:
	case json.Unmarshal(value, &text) == nil:
		f.Entered = []string{text}
	default:
		f.Entered = []string{string(value)}
	}
}

// Value checks what was entered, and gives its JSON.
func (f *Field) Value() (jsontext.Value, error) {
	value, err := f.value(strings.ReplaceAll(f.First(), "\r\n", "\n"))
	if err != nil {
		return nil, fmt.Errorf("%s %w", f.Label, err)
	}
	return value, nil
}

func (f *Field) value(text string) (jsontext.Value, error) {
	switch {
	case text == "" && f.Required:
		return nil, errors.New("is required")
	case f.Control == Checkbox:
		return json.Marshal(text == "true")
	case f.Control == Text || f.Control == Lines:
		return f.text(text)
	case f.Control == Checklist:
		return f.chosen(f.Entered)
	case text == "":
		return jsontext.Value("null"), nil
	case f.Control == Number:
		return f.number(text)
	case f.Control == Choice:
		if _, err := f.chosen([]string{text}); err != nil {
			return nil, err
		}
	default:
		layout := map[Control]string{Date: time.DateOnly, Time: "15:04"}[f.Control]
		if _, err := time.Parse(layout, text); err != nil {
			return nil, fmt.Errorf("must be a %s such as %s", f.Control, layout)
		}
	}
	return json.Marshal(text)
}

var phoneNumber = regexp.MustCompile(`^\+?[0-9][0-9 ()./-]{4,}$`)

func (f *Field) text(text string) (jsontext.Value, error) {
	// A pattern that Go cannot compile is left to the browser.
	pattern, _ := regexp.Compile(f.Pattern)
	_, notMail := mail.ParseAddress(text)
	switch length := utf8.RuneCountInString(text); {
	case text == "":
	case length < f.MinLength:
		return nil, fmt.Errorf("must have at least %d characters", f.MinLength)
	case f.MaxLength > 0 && length > f.MaxLength:
		return nil, fmt.Errorf("must have at most %d characters", f.MaxLength)
	case pattern != nil && !pattern.MatchString(text):
		return nil, fmt.Errorf("must match the pattern %s", f.Pattern)
	case f.Kind == "email" && notMail != nil:
		return nil, errors.New("must be an email address")
	case f.Kind == "phone" && !phoneNumber.MatchString(text):
		return nil, errors.New("must be a phone number")
	}
	return json.Marshal(text)
}

// number keeps the digits as they were typed. The float is only for the bounds.
func (f *Field) number(text string) (jsontext.Value, error) {
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || !jsontext.Value(text).IsValid():
		return nil, errors.New("must be a number such as 12 or 0.5")
	case f.Min != nil && n < *f.Min:
		return nil, fmt.Errorf("must be at least %v", *f.Min)
	case f.Max != nil && n > *f.Max:
		return nil, fmt.Errorf("must be at most %v", *f.Max)
	case f.asText:
		return json.Marshal(text)
	}
	return jsontext.Value(text), nil
}

func (f *Field) chosen(values []string) (jsontext.Value, error) {
	for _, value := range values {
		if !slices.ContainsFunc(f.Options, func(o Option) bool { return o.Value == value }) {
			return nil, fmt.Errorf("has no option %q", value)
		}
	}
	return json.Marshal(values)
}
