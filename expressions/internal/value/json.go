package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/expressions/internal/decimal"
	"github.com/belay-bpmn/belay/expressions/internal/temporal"
	"github.com/belay-bpmn/belay/internal/grow"
)

var errTooDeep = fmt.Errorf("JSON is nested deeper than the limit of %d levels", MaxNesting)

// jsonReader is pooled, because most variables are smaller than a decoder.
type jsonReader struct {
	input   bytes.Buffer
	decoder jsontext.Decoder
	run     *Run
	// keys and values are a stack of the parts of the open lists and objects, so
	// that each is allocated once, at its size.
	keys   []string
	values []Value
	// shapes has, for each depth, the last object whose keys were new. The objects
	// of a list mostly have the same keys, and share them.
	shapes []*Context
}

// maxPooledParts keeps one large value from leaving a large reader behind.
const maxPooledParts = 4096

var jsonReaders = sync.Pool{New: func() any { return new(jsonReader) }}

// FromJSON reads one JSON value. Of two entries with one name, the last counts.
func FromJSON(r *Run, data []byte) (Value, error) {
	reader := jsonReaders.Get().(*jsonReader)
	reader.input, reader.run = *bytes.NewBuffer(data), r
	reader.decoder.Reset(&reader.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	v, err := reader.document()
	reader.input, reader.run = bytes.Buffer{}, nil
	clear(reader.shapes)
	if err == nil && cap(reader.values) <= maxPooledParts {
		jsonReaders.Put(reader)
	}
	return v, err
}

func (j *jsonReader) document() (Value, error) {
	v, err := j.value()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("expected a JSON value, but found nothing")
	} else if err != nil {
		return nil, err
	}
	if _, err := j.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("unexpected text after the JSON value")
	}
	return v, nil
}

func (j *jsonReader) value() (Value, error) {
	token, err := j.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if j.decoder.StackDepth() > MaxNesting {
		return nil, errTooDeep
	}
	j.run.Step(3)
	j.run.Allocate(ItemBytes)
	switch token.Kind() {
	case 't', 'f':
		return token.Bool(), nil
	case '"':
		return token.String(), nil
	case '0':
		text := token.String()
		j.run.Step(decimal.ParseCost(text))
		if n, ok := decimal.Parse(text); ok {
			return n, nil
		}
		return nil, fmt.Errorf("the number %s is out of range", Shorten(text))
	case '[':
		return j.list()
	case '{':
		return j.context()
	}
	return nil, nil
}

// push reads a value onto the stack.
func (j *jsonReader) push() error {
	v, err := j.value()
	j.values = append(j.values, v)
	return err
}

// pop takes the values from start on off the stack.
func (j *jsonReader) pop(start int) []Value {
	values := append(make([]Value, 0, len(j.values)-start), j.values[start:]...)
	j.values = slices.Delete(j.values, start, len(j.values))
	return values
}

func (j *jsonReader) list() (Value, error) {
	j.run.Allocate(sliceBytes)
	start := len(j.values)
	for j.decoder.PeekKind() != ']' {
		if err := j.push(); err != nil {
			return nil, err
		}
	}
	_, err := j.decoder.ReadToken()
	return j.pop(start), err
}

func (j *jsonReader) context() (Value, error) {
	j.run.Allocate(contextBytes)
	depth, firstKey, firstValue := j.decoder.StackDepth(), len(j.keys), len(j.values)
	for {
		token, err := j.decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		if token.Kind() == '}' {
			break
		}
		j.keys = append(j.keys, token.String())
		if err := j.push(); err != nil {
			return nil, err
		}
	}
	context := j.assemble(depth, j.keys[firstKey:], j.pop(firstValue))
	j.keys = slices.Delete(j.keys, firstKey, len(j.keys))
	return context, nil
}

func (j *jsonReader) assemble(depth int, keys []string, values []Value) *Context {
	for len(j.shapes) <= depth {
		j.shapes = append(j.shapes, nil)
	}
	if shape := j.shapes[depth]; shape != nil && slices.Equal(shape.keys, keys) {
		shape.grownBy = lender
		return &Context{keys: shape.keys, values: values, index: shape.index, grownBy: borrower}
	}
	j.run.Allocate(len(keys) * stringBytes)
	context := &Context{keys: make([]string, 0, len(keys)), values: values[:0]}
	for i, key := range keys {
		context.Set(key, values[i])
	}
	j.shapes[depth] = context
	return context
}

// ToJSON writes v compactly. What JSON lacks becomes a string.
func ToJSON(r *Run, v Value) ([]byte, error) { return (&jsonWriter{run: r}).write(v) }

// ToVariable is ToJSON for a value that is stored, which differs for times.
func ToVariable(v Value) ([]byte, error) { return (&jsonWriter{stored: true}).write(v) }

func (w *jsonWriter) write(v Value) ([]byte, error) {
	w.value(v, 0)
	if w.err != nil {
		return nil, w.err
	}
	return w.out, nil
}

type jsonWriter struct {
	out  []byte
	paid int // how much of out the run has paid for
	run  *Run
	err  error

	stored bool // the text is for a variable
}

func (w *jsonWriter) value(v Value, depth int) {
	switch v := v.(type) {
	case nil:
		w.out = append(w.out, "null"...)
	case bool:
		w.out = strconv.AppendBool(w.out, v)
	case Number:
		w.run.Step(2 + v.Width()/4)
		w.out = append(w.out, v.String()...)
	case string:
		w.quoted(v)
	case temporal.Value:
		if clock, isTime := v.(Time); isTime && w.stored {
			w.quoted(clock.Stored())
		} else {
			w.quoted(v.ISO())
		}
	case *Range, *Function:
		w.quoted(Text(w.run, v))
	case []Value:
		w.sequence('[', ']', len(v), depth, func(i int) { w.value(v[i], depth+1) })
	case *Context:
		w.sequence('{', '}', v.Len(), depth, func(i int) {
			w.quoted(v.keys[i])
			w.out = append(w.out, ':')
			w.value(v.values[i], depth+1)
		})
	default:
		w.err = fmt.Errorf("%s is not a FEEL value", Describe(v))
	}
	w.run.Step(1)
	w.run.Allocate(len(w.out) - w.paid)
	w.paid = len(w.out)
}

func (w *jsonWriter) sequence(open, close byte, length, depth int, item func(i int)) {
	if depth >= MaxNesting {
		w.err = errTooDeep
	}
	w.out = append(w.out, open)
	for i := 0; i < length && w.err == nil; i++ {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		w.out = grow.Room(w.out, len(w.out)/16)
		item(i)
	}
	w.out = append(w.out, close)
}

func (w *jsonWriter) quoted(s string) {
	w.out, _ = jsontext.AppendQuote(w.out, s) // the only error says that invalid UTF-8 was replaced
}
