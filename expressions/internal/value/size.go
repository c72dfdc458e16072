package value

// What Go allocates for a value's own header, on a 64-bit machine.
const (
	stringBytes  = 16
	numberBytes  = 24
	decimalBytes = 48
	sliceBytes   = 24
	contextBytes = 64
	indexBytes   = 48 // for each key of a context that has an index
)

// Size returns about how many bytes of memory a value from FromJSON holds, in a
// time that is linear in its parts. A part that occurs twice counts twice.
func Size(v Value) int64 {
	switch v := v.(type) {
	case nil, bool:
		return 0
	case string:
		return stringBytes + allocated(len(v))
	case Number:
		if v.Width() > 0 {
			return numberBytes + decimalBytes
		}
		return numberBytes
	case []Value:
		return sliceBytes + sizeOfItems(v)
	case *Context:
		return v.size()
	}
	return contextBytes
}

func sizeOfItems(items []Value) int64 {
	size := int64(cap(items)) * ItemBytes
	for _, item := range items {
		size += Size(item)
	}
	return size
}

func (c *Context) size() int64 {
	if c == nil {
		return 0
	}
	size := contextBytes + sizeOfItems(c.values)
	if c.grownBy != borrower {
		size += int64(len(c.index)) * indexBytes
		for _, key := range c.keys {
			size += stringBytes + allocated(len(key))
		}
	}
	return size
}

// allocated rounds up as Go's allocator does for small objects.
func allocated(bytes int) int64 { return int64(bytes+7) &^ 7 }
