package form

import (
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/expressions"
)

// wording is a text that may be an expression, or a template with {{ }}, {{#if}} and {{#loop}}.
type wording struct {
	pieces []piece
	// whole is set instead if the text begins with "=".
	whole *formula
}

// piece is the author's text, a value to insert, or a block.
type piece struct {
	text    string
	formula *formula
	// block is "if" or "loop". endsLine is set if a line break followed its end.
	block    string
	body     []piece
	endsLine bool
}

func (w *wording) UnmarshalJSON(data []byte) error {
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return err
	}
	if source, isExpression := strings.CutPrefix(text, "="); isExpression {
		w.whole = compile(source)
	} else {
		w.pieces, _ = readPieces(text, "", 0)
	}
	return nil
}

const maxBlockDepth = 20

// readPieces reads up to the end of a block, or of the text.
func readPieces(text, block string, depth int) (pieces []piece, rest string) {
	for {
		before, after, _ := strings.Cut(text, "{{")
		tag, after, isTag := strings.Cut(after, "}}")
		if !isTag {
			return append(pieces, piece{text: text}), ""
		}
		pieces, text, tag = append(pieces, piece{text: before}), after, strings.TrimSpace(tag)
		word, source, _ := strings.Cut(tag, " ")
		switch {
		case block != "" && tag == "/"+block:
			return pieces, text
		case (word == "#if" || word == "#loop") && depth < maxBlockDepth:
			p := piece{block: word[1:], formula: compile(source)}
			p.body, text = readPieces(strings.TrimPrefix(text, "\n"), p.block, depth+1)
			text, p.endsLine = strings.CutPrefix(text, "\n")
			pieces = append(pieces, p)
		default:
			pieces = append(pieces, piece{formula: compile(strings.TrimPrefix(tag, "="))})
		}
	}
}

// maxTextBytes bounds what one template makes.
const maxTextBytes = 1 << 20

// expansion fills in a template. The values go through insert, and the author's text does not.
type expansion struct {
	*Sheet
	insert func(string) string
	out    strings.Builder
	bytes  int
}

func (s *Sheet) expand(w *wording, sc *scope, insert func(string) string) string {
	if w == nil {
		return ""
	}
	if w.whole != nil {
		text := display(s.evaluate(w.whole, s.in(sc)))
		if w.whole.isAuthors(text) {
			return s.counted(text)
		}
		return s.counted(insert(text))
	}
	e := expansion{Sheet: s, insert: insert}
	e.write(w.pieces, s.in(sc), func() value { return withNames(s.top.data, sc.data, sc.parent.asParent()) })
	if e.bytes > maxTextBytes {
		s.fault("a template makes more than %d bytes of text, and is cut short", maxTextBytes)
	}
	return s.counted(e.out.String())
}

// isAuthors reports whether no variable has a part in an expression's result.
func (f *formula) isAuthors(result string) bool {
	return f.err != nil || len(f.expression.Names()) == 0 || strings.Contains(f.source, expressions.Format(result))
}

// write takes the names in reach, and a way to make them the parent of a loop.
func (e *expansion) write(pieces []piece, names expressions.Variables, asParent func() value) {
	for _, p := range pieces {
		if e.bytes += len(p.text) + 1; e.bytes > maxTextBytes {
			return
		}
		if p.formula == nil {
			e.out.WriteString(p.text)
			continue
		}
		v, began := e.evaluate(p.formula, names), e.out.Len()
		switch {
		case p.block == "":
			text := display(v)
			e.bytes += len(text)
			e.out.WriteString(e.insert(text))
		case p.block == "loop":
			e.loop(p.body, v, names, asParent())
		case isTruthy(v):
			e.write(p.body, names, asParent)
		}
		if p.endsLine && e.out.Len() > began && !strings.HasSuffix(e.out.String(), "\n") {
			e.out.WriteByte('\n')
		}
	}
}

func (e *expansion) loop(body []piece, over value, outer expressions.Variables, parent value) {
	items, isList := over.([]value)
	if !isList && over != nil {
		items = []value{over}
	}
	for _, item := range items {
		members, _ := item.(*object)
		own := withNames(members, item, parent)
		e.write(body, loopNames{own, outer}, func() value { return own })
	}
}

type loopNames struct {
	own   *object
	outer expressions.Variables
}

func (n loopNames) Lookup(name string) (value, bool) {
	if v, found := n.own.Get(name); found {
		return v, true
	}
	return n.outer.Lookup(name)
}

func isTruthy(v value) bool {
	if n, isNumber := v.(expressions.Number); isNumber {
		return n.Sign() != 0
	}
	return v != nil && v != false && v != ""
}

// line is the first line of a text that is shown as it is.
func (s *Sheet) line(w *wording, sc *scope) string {
	line, _, _ := strings.Cut(s.expand(w, sc, func(text string) string { return text }), "\n")
	return line
}
