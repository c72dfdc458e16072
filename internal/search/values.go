package search

import (
	"crypto/sha256"
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/internal/refuse"
)

// Clients spell one JSON value in different ways, and a variable keeps its digits
// and the order of its members. So its row has the text to show and, where that is
// not enough to find it by value, a fingerprint. Both are stored.

// ValueColumns gives those two for a variable's JSON, or for the start of it.
// The fingerprint is empty if it would be the same as the text.
func ValueColumns(json string) (shown, found string) {
	shown = Unescaped(json)
	if found = fingerprint(shown); found == shown {
		return shown, ""
	}
	return shown, found
}

// comparedValue is the fingerprint of a value in a filter. Rows hold only the start of a
// longer value than MaxValueBytes, so that would equal nothing, and differ from itself.
func comparedValue(json string) (any, error) {
	json = Unescaped(strings.TrimSpace(json))
	if len(json) > MaxValueBytes {
		return nil, refuse.Invalid("a search compares variables of up to %d bytes, but the value has %d; find it by its start, with $like", MaxValueBytes, len(json))
	}
	return fingerprint(json), nil
}

// escapes matches one escape, or a run of them, since a character may take two.
var escapes = regexp.MustCompile(`(\\u[0-9a-fA-F]{4})+|\\.`)

// Unescaped keeps only the escapes that JSON needs. It also takes a part of a value, and a pattern.
func Unescaped(json string) string {
	if !strings.Contains(json, `\u`) && !strings.Contains(json, `\/`) {
		return json
	}
	return escapes.ReplaceAllStringFunc(json, func(escape string) string {
		quoted := jsontext.Value(`"` + escape + `"`)
		if quoted.Format(jsontext.AllowInvalidUTF8(true)) != nil {
			return escape
		}
		return string(quoted[1 : len(quoted)-1])
	})
}

// fingerprint is the same for equal values, once they are unescaped. A list or an
// object has a digest, so that it is not stored twice. What is not JSON stands for itself.
func fingerprint(json string) string {
	if strings.HasPrefix(json, `"`) || json == "true" || json == "false" || json == "null" {
		return json
	}
	value := jsontext.Value(json)
	if value.Format(jsontext.ReorderRawObjects(true), jsontext.AllowDuplicateNames(true)) != nil {
		return json
	}
	plain := withPlainNumbers(value)
	if kind := value.Kind(); kind != '{' && kind != '[' {
		return string(plain)
	}
	digest := sha256.Sum256(plain)
	return "#" + base64.RawStdEncoding.EncodeToString(digest[:15])
}

// withPlainNumbers gives each number in valid JSON one spelling. The JSON library would round them.
func withPlainNumbers(json []byte) []byte {
	plain, isText := make([]byte, 0, len(json)), false
	for len(json) > 0 {
		length, first := 1, json[0]
		switch {
		case first == '\\':
			length = 2
		case first == '"':
			isText = !isText
		case !isText && (first == '-' || '0' <= first && first <= '9'):
			for length < len(json) && strings.IndexByte("0123456789.eE+-", json[length]) >= 0 {
				length++
			}
			plain, json = appendNumber(plain, string(json[:length])), json[length:]
			continue
		}
		plain, json = append(plain, json[:length]...), json[length:]
	}
	return plain
}

// maxZeros is how far an exponent is written out.
const maxZeros = 40

func appendNumber(to []byte, number string) []byte {
	if len(number) <= maxZeros && number != "-0" && !strings.ContainsAny(number, ".eE") {
		return append(to, number...)
	}
	d, _, err := apd.NewFromString(number)
	if err != nil {
		return append(to, number...) // its exponent is beyond any decimal
	}
	if d.Reduce(d); d.Exponent < -maxZeros || d.Exponent > maxZeros {
		return d.Append(to, 'e')
	}
	return d.Append(to, 'f')
}
