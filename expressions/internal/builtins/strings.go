package builtins

import (
	"encoding/base64"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

func init() {
	define2("substring(string, start position)", func(r *Run, s string, start Number) Value {
		return substring(r, s, start, value.Int(len(s)))
	})
	define3("substring(string, start position, length)", substring)
	define1("string length(string)", func(_ *Run, s string) Value { return value.Int(utf8.RuneCountInString(s)) })
	define1("upper case(string)", changeCase(strings.ToUpper, cases.Upper))
	define1("lower case(string)", changeCase(strings.ToLower, cases.Lower))
	define1("trim(string)", func(_ *Run, s string) Value { return strings.TrimFunc(s, isTrimmed) })
	define1("is blank(string)", func(_ *Run, s string) Value { return strings.TrimLeftFunc(s, isBlank) == "" })

	define2("contains(string, match)", func(_ *Run, s, match string) Value { return strings.Contains(s, match) })
	define2("starts with(string, match)", func(_ *Run, s, match string) Value { return strings.HasPrefix(s, match) })
	define2("ends with(string, match)", func(_ *Run, s, match string) Value { return strings.HasSuffix(s, match) })
	define2("substring before(string, match)", func(_ *Run, s, match string) Value {
		return s[:max(strings.Index(s, match), 0)]
	})
	define2("substring after(string, match)", func(_ *Run, s, match string) Value {
		_, after, _ := strings.Cut(s, match)
		return after
	})

	const needsStrings = "needs nothing but strings"
	define2("string join(list, delimiter?)", func(r *Run, list []Value, delimiter Value) Value {
		return join(r, list, delimiter, "", "")
	}).paysItself().orElse(needsStrings)
	define4("string join(list, delimiter, prefix, suffix)", func(r *Run, list []Value, delimiter, prefix, suffix Value) Value {
		before, prefixOK := optionalText(prefix)
		after, suffixOK := optionalText(suffix)
		if !prefixOK || !suffixOK || (prefix == nil) != (suffix == nil) {
			return nil
		}
		return join(r, list, delimiter, before, after)
	}).paysItself().orElse(needsStrings)

	define0("uuid()", func(r *Run) Value {
		if r.Chance != nil {
			return r.Chance.UUID()
		}
		return uuid.Must(uuid.NewV7()).String()
	})
	define1("to base64(value)", func(_ *Run, s string) Value { return base64.StdEncoding.EncodeToString([]byte(s)) })
	define1("from base64(value)", func(_ *Run, s string) Value {
		decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(s, "="))
		return value.OrNull(strings.ToValidUTF8(string(decoded), string(utf8.RuneError)), err == nil)
	}).orElse("is not valid Base64")
}

// changeCase applies Unicode's full rules, by which ß becomes SS, and Σ at the end of a word ς.
func changeCase(ascii func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) func(*Run, string) Value {
	return func(r *Run, s string) Value {
		if !strings.ContainsFunc(s, func(c rune) bool { return c > unicode.MaxASCII }) {
			return ascii(s)
		}
		r.Step(len(s) / 2)
		return full(language.Und).String(s)
	}
}

// isTrimmed and isBlank are Java's two notions of white space. Neither has the no-break spaces.
func isTrimmed(c rune) bool { return c <= ' ' }

func isBlank(c rune) bool {
	return unicode.IsSpace(c) && !strings.ContainsRune("\u0085\u00A0\u2007\u202F", c) || '\x1C' <= c && c <= '\x1F'
}

func substring(_ *Run, s string, start, length Number) Value {
	from, to, ok := window(utf8.RuneCountInString(s), start, length)
	s = s[byteOffset(s, from):]
	return value.OrNull(s[:byteOffset(s, to-from)], ok)
}

// byteOffset returns where the first so many characters end.
func byteOffset(s string, characters int) int {
	for offset := range s {
		characters--
		if characters < 0 {
			return offset
		}
	}
	return len(s)
}

func join(r *Run, list []Value, delimiter Value, prefix, suffix string) Value {
	between, ok := optionalText(delimiter)
	if !ok {
		return nil
	}
	r.Step(len(list))
	r.Allocate(len(prefix) + len(suffix))
	texts := make([]string, 0, len(list))
	for _, item := range list {
		if text, ok := item.(string); ok {
			r.Allocate(len(text) + len(between))
			texts = append(texts, text)
		} else if item != nil {
			return nil
		}
	}
	return prefix + strings.Join(texts, between) + suffix
}
