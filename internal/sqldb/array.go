package sqldb

import (
	"encoding/hex"
	"strconv"
	"strings"
)

// arrays turns values, row after row, into one PostgreSQL array literal
// for each field. pq.Array does the same by reflection, at several times the cost.
func arrays(fields []Field, values []any) []any {
	columns := make([]any, len(fields))
	var text []byte
	for column := range fields {
		text = text[:0]
		for i := column; i < len(values); i += len(fields) {
			text = appendItem(append(text, ','), values[i])
		}
		text[0] = '{'
		columns[column] = string(append(text, '}'))
	}
	return columns
}

var itemEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func appendItem(text []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(text, "NULL"...)
	case string:
		return append(append(append(text, '"'), itemEscapes.Replace(storableText(value))...), '"')
	case []byte:
		return append(hex.AppendEncode(append(text, `"\\x`...), value), '"')
	}
	return strconv.AppendInt(text, value.(int64), 10)
}
