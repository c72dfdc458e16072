package scenario

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
)

// Draft is a scenario to be written.
type Draft struct {
	Name string
	// Settings holds the keys that come before the steps, such as deploy and clock.
	Settings Mapping
	// Steps each begin with the key that says what to do.
	Steps []Mapping
}

// Mapping is keys with their values, in order.
type Mapping []member

type member struct {
	key   string
	value Value
}

// Value is YAML on one line. The empty one is a value that is not there.
type Value string

// Step begins a step. Without a subject it is one such as "start".
func Step(verb string, subject Value) Mapping { return Mapping{{verb, subject}} }

// With is the mapping with a further key, unless the value is empty. It leaves m as it is.
func (m Mapping) With(key string, value Value) Mapping {
	if value == "" {
		return m
	}
	return append(m[:len(m):len(m)], member{key, value})
}

// Value is the mapping as a value of another.
func (m Mapping) Value() Value {
	members := make([]string, len(m))
	for i, member := range m {
		members[i] = member.String()
	}
	return Value("{" + strings.Join(members, ", ") + "}")
}

func (m member) String() string {
	return strings.TrimSuffix(string(Text(m.key))+": "+string(m.value), " ")
}

var (
	plainText    = regexp.MustCompile(`^[\pL_][\pL\d_./-]*( [\pL\d][\pL\d_./-]*)*$`)
	reservedWord = regexp.MustCompile(`(?i)^(true|false|null)$`)
)

// Text is a text, in quotes if it needs them.
func Text(text string) Value {
	if plainText.MatchString(text) && !reservedWord.MatchString(text) {
		return Value(text)
	}
	return Value(strconv.Quote(strings.ToValidUTF8(text, "\uFFFD"))) // YAML has all of Go's escapes
}

// Number is a whole number.
func Number(n int) Value { return Value(strconv.Itoa(n)) }

// List is a list of values.
func List(items ...Value) Value {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return Value("[" + strings.Join(texts, ", ") + "]")
}

// Texts is a list of texts.
func Texts(texts ...string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = Text(text)
	}
	return List(items...)
}

// Variables is a mapping of variables, or the empty value if there are none.
func Variables(variables api.Variables) Value {
	if len(variables) == 0 {
		return ""
	}
	return JSON(variables.JSON())
}

// JSON is a value that is given as valid JSON. Numbers keep their digits.
func JSON(value []byte) Value {
	return readValue(jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true)))
}

func readValue(d *jsontext.Decoder) Value {
	token, _ := d.ReadToken()
	var items []Value
	var members Mapping
	switch token.Kind() {
	case '"':
		return Text(token.String())
	case '[':
		for d.PeekKind() != ']' && d.PeekKind() != 0 {
			items = append(items, readValue(d))
		}
		_, _ = d.ReadToken()
		return List(items...)
	case '{':
		for d.PeekKind() == '"' {
			var name string
			_ = json.UnmarshalDecode(d, &name)
			members = append(members, member{name, readValue(d)})
		}
		_, _ = d.ReadToken()
		return members.Value()
	}
	return Value(token.String())
}

// Write gives the text of a scenario file.
func Write(drafts ...Draft) []byte {
	var out bytes.Buffer
	for i, draft := range drafts {
		if i > 0 {
			out.WriteString("---\n")
		}
		for _, setting := range append(Step("scenario", Text(draft.Name)), draft.Settings...) {
			out.WriteString(setting.String() + "\n")
		}
		out.WriteString("steps:\n")
		for _, step := range draft.Steps {
			indent := "  - "
			for _, option := range step {
				out.WriteString(indent + option.String() + "\n")
				indent = "    "
			}
		}
	}
	return out.Bytes()
}
