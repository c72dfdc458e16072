// Package jsonparts takes JSON apart without decoding it.
package jsonparts

import (
	"bytes"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Lenient keeps a user's broken text from failing a shared commit.
var Lenient = jsontext.AllowInvalidUTF8(true)

// Items splits a compact list, and reports false for any other value.
func Items(json []byte) ([][]byte, bool) {
	if len(json) == 0 || json[0] != '[' {
		return nil, false
	}
	var items [][]byte
	err := Members(json, func(_ string, value []byte) error {
		items = append(items, value)
		return nil
	})
	return items, err == nil
}

// reader is pooled because a decoder is costly next to a small payload.
type reader struct {
	jsontext.Decoder
	buffer bytes.Buffer
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func read(json []byte) *reader {
	r := readers.Get().(*reader)
	r.buffer = *bytes.NewBuffer(json)
	r.Reset(&r.buffer, jsontext.AllowDuplicateNames(true))
	return r
}

// Members visits the members of a compact object or list. The values are parts of json.
func Members(json []byte, visit func(name string, value []byte) error) error {
	r := read(json)
	defer readers.Put(r)
	if _, err := r.ReadToken(); err != nil {
		return err
	}
	for r.PeekKind() != '}' && r.PeekKind() != ']' {
		name := ""
		if json[0] == '{' {
			token, err := r.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		value, err := r.ReadValue()
		if err != nil {
			return err
		}
		end := int(r.InputOffset())
		if err := visit(name, json[end-len(value):end:end]); err != nil {
			return err
		}
	}
	return nil
}

// IsPlain reports whether json is a literal, a whole number or ASCII text without
// escapes, and so valid and compact. Setting up a decoder would take longer than this.
func IsPlain(json []byte) bool {
	switch last := len(json) - 1; {
	case last < 0:
		return false
	case json[0] == '"':
		return last > 0 && json[last] == '"' && !slices.ContainsFunc(json[1:last], func(b byte) bool { return b < ' ' || b > '~' || b == '"' || b == '\\' })
	case json[0] >= '1' && json[0] <= '9':
		return !slices.ContainsFunc(json, func(b byte) bool { return b < '0' || b > '9' })
	}
	return string(json) == "true" || string(json) == "false" || string(json) == "null" || string(json) == "0"
}

// DeeperThan reports whether valid JSON is nested deeper than limit.
func DeeperThan(json []byte, limit int) bool {
	if len(json) <= 2*limit || bytes.Count(json, []byte("["))+bytes.Count(json, []byte("{")) <= limit {
		return false
	}
	r := read(json)
	defer readers.Put(r)
	for r.StackDepth() <= limit {
		if _, err := r.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// BytesPerValue is what DecodedBytes adds for a comma.
const BytesPerValue = 32

const bytesPerContainer = 64

// DecodedBytes is about the memory that JSON takes as FEEL's values. Many small ones take thirty times their text.
func DecodedBytes(json []byte) int {
	size := len(json)
	if json = bytes.TrimLeft(json, " \t\r\n"); len(json) == 0 || json[0] != '{' && json[0] != '[' {
		return size // one value, or text that is no JSON
	}
	for i := 0; i < len(json); i++ {
		switch json[i] {
		case ',':
			size += BytesPerValue
		case '{', '[':
			size += bytesPerContainer
		case '"':
			for i++; i < len(json) && json[i] != '"'; i++ {
				if json[i] == '\\' {
					i++
				}
			}
		}
	}
	return size
}
