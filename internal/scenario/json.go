package scenario

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonReader reads JSON into the nodes that YAML is read into.
type jsonReader struct {
	*jsontext.Decoder
	text []byte
	// line is the line at offset.
	line, offset int
}

func readJSON(text []byte) (*node, error) {
	j := &jsonReader{Decoder: jsontext.NewDecoder(bytes.NewBuffer(text)), text: text, line: 1}
	root, err := j.value()
	if err == nil {
		if _, err = j.ReadToken(); errors.Is(err, io.EOF) {
			return root, nil
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, errorAt(j.lineAt(syntax.ByteOffset), "this is not valid JSON: %w", syntax.Err)
	}
	if _, placed := errors.AsType[lineError](err); placed {
		return nil, err
	}
	return nil, errorAt(j.lineAt(j.InputOffset()), "this is not valid JSON: expected exactly one value")
}

func (j *jsonReader) lineAt(offset int64) int {
	end := max(j.offset, min(int(offset), len(j.text)))
	j.line, j.offset = j.line+bytes.Count(j.text[j.offset:end], []byte("\n")), end
	return j.line
}

func (j *jsonReader) value() (*node, error) {
	token, err := j.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{line: j.lineAt(j.InputOffset())}
	switch token.Kind() {
	case 'n':
		return n, nil
	case '[':
		n.kind = listNode
	case '{':
		n.kind = mappingNode
	default:
		n.kind, n.text, n.isPlain = scalarNode, token.String(), token.Kind() != '"'
		return n, nil
	}
	if j.StackDepth() > maxNesting {
		return nil, errorAt(n.line, "values may be nested %d deep, but this is deeper", maxNesting)
	}
	for j.PeekKind() != ']' && j.PeekKind() != '}' {
		item, err := j.value()
		if err != nil {
			return nil, err
		}
		if n.kind == mappingNode && len(n.keys) == len(n.items) {
			n.keys = append(n.keys, item)
		} else {
			n.items = append(n.items, item)
		}
	}
	_, err = j.ReadToken()
	return n, err
}
