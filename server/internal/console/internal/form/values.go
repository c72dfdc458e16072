package form

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/expressions"
)

var oneLine = strings.NewReplacer("\r", " ", "\n", " ", "\t", " ")

// understand reads a variable as a field does, and gives the text of the field's controls.
// What does not fit the field counts as empty.
func (c *component) understand(given value, now time.Time) (v value, shown []string) {
	text := ""
	if isPlain(given) {
		text = display(given)
	}
	switch {
	case c.Type == textField:
		return oneLine.Replace(text), []string{oneLine.Replace(text)}
	case c.Type == textArea:
		return text, []string{text}
	case c.Type == number:
		v, _ = c.parseNumber(text)
		return v, []string{oneLine.Replace(text)}
	case c.Type == checkbox && given == true:
		return true, []string{"true"}
	case c.Type == checkbox:
		return false, nil
	case c.Type == dateTime:
		return c.understandTime(text, now)
	case c.Type.takesOne() && given != nil && given != "":
		return given, []string{encode(given)}
	case c.Type.takesMany():
		items, _ := given.([]value)
		return append([]value{}, items...), encodeEach(items)
	case c.Type == filePicker:
		return given, encodeEach(references(given))
	case c.Type == computed:
		return given, nil
	}
	return nil, nil
}

func encodeEach(items []value) (texts []string) {
	for _, item := range items {
		texts = append(texts, encode(item))
	}
	return texts
}

// at is the text of one of a field's controls.
func at(texts []string, i int) string {
	if i < len(texts) {
		return texts[i]
	}
	return ""
}

// parse reads what was typed.
func (p *part) parse(now time.Time) (value, *Error) {
	text := at(p.typed, 0)
	switch {
	case p.Type == number:
		return p.parseNumber(text)
	case p.Type == checkbox:
		return text == "true", nil
	case p.Type == dateTime:
		return p.parseTime(p.typed, now)
	case p.Type == filePicker:
		return p.parseFiles(), nil
	case p.Type.takesOne():
		return p.parseChoice(text)
	case p.Type.takesMany():
		return p.parseChoices()
	}
	return text, nil
}

var numberText = regexp.MustCompile(`^\+?(-?)0*([0-9]*)(?:[.,]([0-9]*))?([eE][-+]?[0-9]{1,3})?$`)

// numberJSON keeps the digits of a number as they were typed. It is empty for text that is no number.
func numberJSON(text string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	found := numberText.FindStringSubmatch(strings.TrimSpace(text))
	if found == nil || !strings.ContainsAny(mantissa, "0123456789") {
		return ""
	}
	return found[1] + strings.TrimSuffix(cmp.Or(found[2], "0")+"."+found[3], ".") + found[4]
}

func (c *component) parseNumber(text string) (value, *Error) {
	switch n, isNumber := asNumber(text); {
	case strings.TrimSpace(text) == "":
		return nil, nil
	case !isNumber:
		return nil, &Error{Rule: "number", Text: "must be a number, such as 12 or 0.5"}
	case c.AsText:
		return numberJSON(text), nil
	default:
		return n, nil
	}
}

// asNumber also reads a number that is kept as text.
func asNumber(v value) (n expressions.Number, isNumber bool) {
	if text, isText := v.(string); isText {
		v = decode(numberJSON(text))
	}
	n, isNumber = v.(expressions.Number)
	return n, isNumber
}

// option is something to choose. Its code is the JSON of its value.
type option struct {
	label, code string
	value       value
}

func (s *Sheet) optionsOf(p *part) (options []option) {
	if !p.Type.takesOne() && !p.Type.takesMany() {
		return nil
	}
	source := p.Values.constant
	if p.ValuesKey != "" {
		source, _, _ = find(s.top.stored, p.ValuesKey)
	} else if source == nil {
		source = s.resolve(p.ValuesExpression, s.in(p.scope))
	}
	const bytesPerOption = 80
	items, _ := source.([]value)
	bytes := 0
	for _, item := range items {
		v, label := item, ""
		if _, isObject := item.(*object); isObject {
			v, label = member[value](item, "value"), member[string](item, "label")
		}
		if code := encode(v); v != nil && v != "" && code != "" {
			options = append(options, option{cmp.Or(label, display(v)), code, decode(code)})
			bytes += bytesPerOption + len(label) + 2*len(code)
		}
	}
	s.weigh(p, bytes)
	return options
}

func (p *part) offers(code string) bool {
	return slices.ContainsFunc(p.options, func(o option) bool { return o.code == code })
}

var notOffered = Error{Rule: "option", Text: "no longer offers what was chosen"}

func (p *part) parseChoice(code string) (value, *Error) {
	if code != "" && !p.offers(code) {
		return nil, &notOffered
	}
	return decode(code), nil
}

// parseChoices keeps the variable's order, and those of its items that are not offered but are still ticked.
func (p *part) parseChoices() (_ value, unreadable *Error) {
	chosen, left := []value{}, map[string]bool{}
	for _, code := range p.typed {
		left[code] = true
	}
	take := func(code string) {
		if left[code] {
			chosen = append(chosen, decode(code))
			delete(left, code)
		}
	}
	for _, code := range p.shown {
		take(code)
	}
	for _, o := range p.options {
		take(o.code)
	}
	if len(left) > 0 {
		unreadable = &notOffered
	}
	return chosen, unreadable
}

// amongOptions leaves out what is not offered, for expressions and rules. The variable keeps it.
func (p *part) amongOptions(v value) value {
	if items, isList := v.([]value); isList && p.Type.takesMany() {
		return slices.DeleteFunc(slices.Clone(items), func(item value) bool { return !p.offers(encode(item)) })
	}
	if p.Type.takesOne() && !p.offers(encode(v)) {
		return nil
	}
	return v
}
