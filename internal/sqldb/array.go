package sqldb

import "encoding/binary"

// typeIDs holds PostgreSQL's numbers for the types.
var typeIDs = map[Type]int{Integer: 20, Text: 25, Blob: 17}

// appendArray writes every width-th value as an array in PostgreSQL's binary
// form. The driver writes only text, which costs both sides several times as much.
func appendArray(data []byte, of Type, values []any, width int) []byte {
	const dimensions, mayHaveNulls, firstIndex = 1, 1, 1
	for _, n := range [...]int{dimensions, mayHaveNulls, typeIDs[of], (len(values) + width - 1) / width, firstIndex} {
		data = appendInt32(data, n)
	}
	for i := 0; i < len(values); i += width {
		data = appendItem(data, values[i])
	}
	return data
}

// appendItem writes a length, and then the value.
func appendItem(data []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return appendInt32(data, -1)
	case string:
		if !isStorable(value) {
			value = storableText(value)
		}
		return append(appendInt32(data, len(value)), value...)
	case []byte:
		return append(appendInt32(data, len(value)), value...)
	}
	return binary.BigEndian.AppendUint64(appendInt32(data, 8), uint64(value.(int64)))
}

func appendInt32(data []byte, n int) []byte { return binary.BigEndian.AppendUint32(data, uint32(n)) }
