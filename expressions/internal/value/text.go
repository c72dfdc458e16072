package value

import (
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/belay-bpmn/belay/expressions/internal/temporal"
)

// briefLength bounds a value that is quoted in a message.
const briefLength = 80

// Format writes v in FEEL's literal notation.
func Format(v Value) string {
	w := textWriter{literal: true, limit: math.MaxInt}
	w.value(v)
	return w.out.String()
}

// Text writes v as the function string() does.
func Text(r *Run, v Value) string {
	if s, ok := v.(string); ok {
		return s
	}
	w := textWriter{run: r, limit: math.MaxInt}
	w.value(v)
	return w.out.String()
}

// Brief is Format, cut short for a message.
func Brief(v Value) string {
	w := textWriter{literal: true, limit: briefLength}
	w.value(v)
	return Shorten(w.out.String())
}

// Shorten cuts a text to the length that suits a message.
func Shorten(text string) string {
	if len(text) <= briefLength {
		return text
	}
	return strings.ToValidUTF8(text[:briefLength], "") + "…"
}

// Describe names v for a message: `null`, `the number 42`, `a list of 3 items`.
func Describe(v Value) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case []Value:
		return counted("list", len(v), "item", "items")
	case *Context:
		return counted("context", v.Len(), "entry", "entries")
	case *Function:
		return "a function"
	case temporal.Value:
		return "the " + string(KindOf(v)) + " " + v.String()
	}
	if KindOf(v) == AnyKind {
		return fmt.Sprintf("a Go value of type %T", v)
	}
	return "the " + string(KindOf(v)) + " " + Brief(v)
}

func counted(container string, n int, one, many string) string {
	switch n {
	case 0:
		return "an empty " + container
	case 1:
		many = one
	}
	return fmt.Sprintf("a %s of %d %s", container, n, many)
}

// About is Describe, put off until Run.Null needs the text.
func About(v Value) fmt.Stringer { return lazyText{v, Describe} }

// Show is Brief, put off likewise.
func Show(v Value) fmt.Stringer { return lazyText{v, Brief} }

type lazyText struct {
	value Value
	write func(Value) string
}

func (l lazyText) String() string { return l.write(l.value) }

type textWriter struct {
	out     strings.Builder
	run     *Run
	literal bool // the text must read back as the value
	limit   int  // the length after which the rest does not matter
}

func (w *textWriter) write(text string) {
	w.run.Allocate(len(text))
	w.out.WriteString(text)
}

func (w *textWriter) full() bool { return w.out.Len() > w.limit }

func (w *textWriter) value(v Value) {
	if w.full() {
		return
	}
	w.run.Step(2)
	w.run.Descend()
	defer w.run.Ascend()
	switch v := v.(type) {
	case nil:
		w.write("null")
	case string:
		w.quoted(v)
	case Number:
		if w.literal {
			v = v.Bare()
		}
		w.write(v.Text())
	case temporal.Value:
		if w.literal {
			w.write(`@"` + v.String() + `"`)
		} else {
			w.write(v.String())
		}
	case []Value:
		w.sequence("[", "]", len(v), func(i int) { w.value(v[i]) })
	case *Context:
		w.sequence("{", "}", v.Len(), func(i int) { w.entry(v.keys[i], v.values[i]) })
	case *Function:
		w.sequence("function(", ")", len(v.Parameters), func(i int) { w.write(v.Parameters[i].Name) })
	case *Range:
		w.interval(v)
	default:
		w.write(fmt.Sprint(v))
	}
}

func (w *textWriter) sequence(open, close string, length int, item func(i int)) {
	w.write(open)
	for i := 0; i < length && !w.full(); i++ {
		if i > 0 {
			w.write(", ")
		}
		item(i)
	}
	w.write(close)
}

func (w *textWriter) entry(key string, v Value) {
	switch {
	case !w.literal:
		w.write(key + ":")
	case isPlainName(key):
		w.write(key + ": ")
	default:
		w.quoted(key)
		w.write(": ")
	}
	w.value(v)
}

func isPlainName(name string) bool {
	for i, c := range name {
		if c != '_' && !unicode.IsLetter(c) && (i == 0 || !unicode.IsDigit(c)) {
			return false
		}
	}
	return name != ""
}

func (w *textWriter) interval(g *Range) {
	if g.Operator != "" {
		w.write("(" + string(g.Operator) + " ")
		w.value(g.Start)
		w.write(")")
		return
	}
	open, close := "(", ")"
	if g.StartIncluded {
		open = "["
	}
	if g.EndIncluded {
		close = "]"
	}
	w.write(open)
	w.value(g.Start)
	w.write("..")
	w.value(g.End)
	w.write(close)
}

var escapes = map[rune]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

// quoted escapes what a terminal or a log would act on, so text stays text.
func (w *textWriter) quoted(s string) {
	if !w.literal {
		w.write(`"` + s + `"`)
		return
	}
	w.write(`"`)
	for _, c := range s {
		switch escape, ok := escapes[c]; {
		case w.full():
			return
		case ok:
			w.write(escape)
		case unicode.IsGraphic(c):
			w.out.WriteRune(c)
		default:
			for _, unit := range utf16.AppendRune(nil, c) {
				w.write(fmt.Sprintf(`\u%04X`, unit))
			}
		}
	}
	w.write(`"`)
}
