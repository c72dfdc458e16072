package sqldb

import (
	"encoding/hex"
	"strconv"
	"strings"
)

// appendArray writes every width-th value as a PostgreSQL array. pq.Array
// does the same by reflection, at several times the cost.
func appendArray(text []byte, values []any, width int) []byte {
	start := len(text)
	for i := 0; i < len(values); i += width {
		text = appendItem(append(text, ','), values[i])
	}
	text[start] = '{'
	return append(text, '}')
}

func appendItem(text []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(text, "NULL"...)
	case string:
		return appendQuoted(text, value)
	case []byte:
		return append(hex.AppendEncode(append(text, `"\\x`...), value), '"')
	}
	return strconv.AppendInt(text, value.(int64), 10)
}

func appendQuoted(text []byte, value string) []byte {
	if !isStorable(value) {
		value = storableText(value)
	}
	text = append(text, '"')
	for at := strings.IndexAny(value, `"\`); at >= 0; at = strings.IndexAny(value, `"\`) {
		text, value = append(append(text, value[:at]...), '\\', value[at]), value[at+1:]
	}
	return append(append(text, value...), '"')
}
