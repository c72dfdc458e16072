package state

import (
	"bytes"
	"encoding/binary"
)

// codec writes or reads the fields of one entity. Each entity lists its fields
// once, in its fields method, and that list serves both directions.
//
// A field is its one-byte tag and its value; zero values are left out, tags
// rise and stay below 64, and tag 0 ends the entity. Stored data must stay readable: never reuse
// or renumber a tag.
type codec struct {
	buf     []byte
	reading bool
	broken  bool
	// Keys and times are stored as distances from these, which makes them short.
	root Key
	now  int64
	// actor is who made the records at hand, and intent is that of the present one.
	actor  string
	intent Intent
	// spare is an element that was read and not needed, which the next may be read into.
	spare *Element
	// isKnown says that the entity being written has had a record before, and
	// isBrief that the one just read needs that record; see asBefore.
	isKnown, isBrief bool
}

// With one of these bits, a tag stands alone: for the value that the field usually has, or for that in the previous record.
const usualBit, beforeBit = 0x40, 0x80

// has writes the tag if the field is set, or consumes it if it comes next.
func (c *codec) has(tag byte, isSet bool) bool {
	if !c.reading {
		if isSet {
			c.buf = append(c.buf, tag)
		}
		return isSet
	}
	if len(c.buf) == 0 || c.buf[0] != tag {
		return false
	}
	c.buf = c.buf[1:]
	return true
}

// asBefore stands in the place of the field with this tag. It says that some long
// fields are left out, since they are as in the entity's previous record.
func (c *codec) asBefore(tag byte, isSame bool) bool {
	isBrief := c.has(beforeBit|tag, c.isKnown && isSame)
	c.isBrief = c.isBrief || isBrief
	return isBrief
}

func (c *codec) end() {
	if !c.has(0, true) {
		c.fail()
	}
}

func (c *codec) fail() { c.broken, c.buf = true, nil }

// varint writes n, or reads a number.
func (c *codec) varint(n int64) int64 {
	if !c.reading {
		c.buf = binary.AppendVarint(c.buf, n)
		return n
	}
	n, size := binary.Varint(c.buf)
	if size <= 0 {
		c.fail()
		return 0
	}
	c.buf = c.buf[size:]
	return n
}

// length writes or reads a count of things that take at least a byte each.
func (c *codec) length(n int) int {
	n = int(c.varint(int64(n)))
	if c.reading && (n < 0 || n > len(c.buf)) {
		c.fail()
		return 0
	}
	return n
}

func (c *codec) take() []byte {
	n := c.length(0)
	taken := c.buf[:n]
	c.buf = c.buf[n:]
	return taken
}

func (c *codec) string(s string) string {
	if c.reading {
		return string(c.take())
	}
	c.length(len(s))
	c.buf = append(c.buf, s...)
	return s
}

func (c *codec) blob(b []byte) []byte {
	if c.reading {
		// A copy, so that one small value does not keep a whole history in memory.
		return bytes.Clone(c.take())
	}
	c.length(len(b))
	c.buf = append(c.buf, b...)
	return b
}

func (c *codec) relative(tag byte, n, origin int64) int64 {
	if n == 0 && !c.reading {
		return 0 // the commonest case, which is inlined
	}
	return c.distance(tag, n, origin)
}

func (c *codec) distance(tag byte, n, origin int64) int64 {
	if origin != 0 && c.has(usualBit|tag, n == origin) {
		return origin
	}
	if !c.has(tag, true) {
		return 0
	}
	return c.varint(n-origin) + origin
}

func number[T ~uint8 | ~int | ~int64](c *codec, tag byte, n *T) {
	*n = T(c.relative(tag, int64(*n), 0))
}

// choice is a number that indexes a table, so it must be in range.
func choice[T ~uint8](c *codec, tag byte, n *T, last T) {
	number(c, tag, n)
	if *n > last {
		c.fail()
	}
}

func (c *codec) key(tag byte, k *Key) { *k = Key(c.relative(tag, int64(*k), int64(c.root))) }

func (c *codec) time(tag byte, t *int64) { *t = c.relative(tag, *t, c.now) }

func (c *codec) flag(tag byte, b *bool) { *b = c.has(tag, *b) }

func text[T ~string](c *codec, tag byte, s *T) {
	switch has := c.has(tag, *s != ""); {
	case has && c.reading:
		*s = T(c.string(""))
	case has:
		c.string(string(*s))
	case c.reading:
		*s = ""
	}
}

func (c *codec) bytes(tag byte, b *[]byte) {
	if c.has(tag, len(*b) > 0) {
		*b = c.blob(*b)
	} else if c.reading {
		*b = nil
	}
}

// list writes or reads a list's length; the caller then passes over the items.
func list[S ~[]T, T any](c *codec, tag byte, items *S) {
	if c.has(tag, len(*items) > 0) {
		n := c.length(len(*items))
		if c.reading {
			*items = make(S, n)
		}
	} else if c.reading {
		*items = nil
	}
}

func (c *codec) texts(tag byte, texts *[]string) {
	list(c, tag, texts)
	for i, s := range *texts {
		s = c.string(s)
		if c.reading {
			(*texts)[i] = s
		}
	}
}

func (c *codec) variables(tag byte, variables *Variables) {
	list(c, tag, variables)
	for i, pair := range *variables {
		pair = Pair{Name: c.string(pair.Name), JSON: c.blob(pair.JSON)}
		if c.reading {
			(*variables)[i] = pair
		}
	}
}

func nested[T any, P interface {
	*T
	fields(*codec)
}](c *codec, tag byte, inner *P) {
	if !c.has(tag, *inner != nil) {
		if c.reading {
			*inner = nil
		}
		return
	}
	if *inner == nil {
		*inner = new(T)
	}
	(*inner).fields(c)
	c.end()
}
