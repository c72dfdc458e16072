package figures

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strings"
)

// Measure says what a value counts. The numbers are stored: add new ones at the end.
type Measure uint8

// The measures. On a process's sheet, Started has no name, Completed and Terminated time instances
// under the id of their outcome, and the others are under the id of an element.
// On the sheets of Jobs and JobErrors, Started, Completed and Failed are under a JobName.
const (
	Started Measure = iota
	Completed
	Terminated
	// Passed times the passes that have ended, and Canceled counts those of them that did not complete.
	Passed
	Canceled
	Waited
	Worked
	Failed
	Retried
	Compensated
	Incident
	measures
)

var measureNames = [measures]string{
	"starts", "completions", "terminations", "passes", "canceled passes", "waits", "answers", "failures", "retries", "compensations", "incidents",
}

func (m Measure) String() string { return measureNames[m] }

// Values holds a value for each measure.
type Values [measures]Value

// Sheet holds values by name.
type Sheet map[string]*Values

// maxJobNames bounds a sheet, since users make up the names of workers and the messages of errors.
// Past it, further jobs are counted by type alone; past twice as many, under no type.
const maxJobNames = 1000

// Of gives the values under a name, to add to.
func (s Sheet) Of(name string) *Values {
	if values := s[name]; values != nil {
		return values
	}
	return s.add(name)
}

// ofBytes is Of for a name that would have to be made into a string.
func (s Sheet) ofBytes(name []byte) *Values {
	if values := s[string(name)]; values != nil {
		return values
	}
	return s.add(string(name))
}

func (s Sheet) add(name string) *Values {
	if end := strings.IndexByte(name, separator); end >= 0 && len(s) >= maxJobNames {
		if name = name[:end+1]; s[name] == nil && len(s) >= 2*maxJobNames {
			name = name[end:]
		}
	}
	if s[name] == nil {
		s[name] = new(Values)
	}
	return s[name]
}

// Add adds one value of a stored sheet; it is a Visitor.
func (s Sheet) Add(name []byte, m Measure, v *Value) { s.ofBytes(name)[m].Add(v) }

func (s Sheet) addSheet(other Sheet) {
	for name, values := range other {
		sum := s.Of(name)
		for m := range values {
			if values[m].Count > 0 {
				sum[m].Add(&values[m])
			}
		}
	}
}

// rest is a part of a stored sheet.
type rest struct {
	stored []byte
	totals Totals
}

// takeFrom adds what can be read of a stored sheet, but for the elements that s lacks. Those it
// gives back in their stored form, which for a large diagram costs a fraction of decoding them.
func (s Sheet) takeFrom(stored []byte) (r rest) {
	var last []byte
	r.stored = make([]byte, 0, len(stored))
	_ = ReadSheet(stored, func(name []byte, m Measure, v *Value) {
		if s[string(name)] != nil || bytes.IndexByte(name, separator) >= 0 {
			s.Add(name, m, v)
			return
		}
		if len(r.stored) > 0 && bytes.Equal(name, last) {
			r.stored = r.stored[:len(r.stored)-1] // its endOfName
		} else {
			r.stored, last = appendName(r.stored, name), name
		}
		r.stored = appendNumbers(v.append(r.stored, m), endOfName)
		r.totals.Add(name, m, v)
	})
	return r
}

// Each shows visit the values that are not zero, in order.
func (s Sheet) Each(visit Visitor) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		for m := range measures {
			if v := &s[name][m]; v.Count > 0 {
				visit([]byte(name), m, v)
			}
		}
	}
}

// Append adds the stored form: for each name its length and bytes, then a measure and its value
// for each that is not zero, and then endOfName. All numbers are varints.
func (s Sheet) Append(stored []byte) []byte {
	for name, values := range s {
		stored = appendName(stored, name)
		for m := range values {
			if values[m].Count > 0 {
				stored = values[m].append(stored, Measure(m))
			}
		}
		stored = binary.AppendVarint(stored, endOfName)
	}
	return stored
}

const endOfName = -1

func appendName[T string | []byte](stored []byte, name T) []byte {
	return append(appendNumbers(stored, int64(len(name))), name...)
}

func (v *Value) append(stored []byte, m Measure) []byte {
	stored = appendNumbers(stored, int64(m), v.Count, v.Last, int64(len(v.bins)))
	previous := int64(0)
	for _, b := range v.bins {
		stored, previous = appendNumbers(stored, b.index-previous, b.count, b.millis), b.index
	}
	return stored
}

func appendNumbers(stored []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		stored = binary.AppendVarint(stored, n)
	}
	return stored
}

// Totals is what a sheet says of instances as a whole.
type Totals struct{ Started, Completed, Terminated, Incidents int64 }

// Add is a Visitor.
func (t *Totals) Add(_ []byte, m Measure, v *Value) {
	switch m {
	case Started:
		t.Started += v.Count
	case Completed:
		t.Completed += v.Count
	case Terminated:
		t.Terminated += v.Count
	case Incident:
		t.Incidents += v.Count
	}
}

func (s Sheet) addTotals(t Totals) Totals {
	for _, values := range s {
		for m := range measures {
			t.Add(nil, m, &values[m])
		}
	}
	return t
}

// Visitor is shown the values of a sheet. It must not keep its arguments.
type Visitor func(name []byte, m Measure, v *Value)

// ErrDamaged is the error for stored figures that cannot be read to their end.
var ErrDamaged = errors.New("the stored figures are damaged")

// ReadSheet shows visit what Sheet.Append has written.
func ReadSheet(stored []byte, visit Visitor) error {
	r, v := reader{rest: stored}, Value{}
	for len(r.rest) > 0 {
		name := r.bytes()
		for m := r.number(); m != endOfName && r.expect(m >= 0 && m < int64(measures)); m = r.number() {
			if r.value(&v); r.err == nil {
				visit(name, Measure(m), &v)
			}
		}
	}
	return r.err
}

type reader struct {
	rest []byte
	err  error
}

// expect ends the reading unless a condition holds, and reports whether it goes on.
func (r *reader) expect(holds bool) bool {
	if !holds {
		r.rest, r.err = nil, ErrDamaged
	}
	return r.err == nil
}

func (r *reader) number() int64 {
	n, size := binary.Varint(r.rest)
	if r.expect(size > 0) {
		r.rest = r.rest[size:]
	}
	return n
}

func (r *reader) bytes() (taken []byte) {
	if n := r.number(); r.expect(n >= 0 && n <= int64(len(r.rest))) {
		taken, r.rest = r.rest[:n], r.rest[n:]
	}
	return taken
}

// value is most of what a report does, so it reads its bins without the checks of number.
func (r *reader) value(v *Value) {
	v.Count, v.Last, v.bins = r.number(), r.number(), v.bins[:0]
	left, rest, index := r.number(), r.rest, int64(0)
	for ; left > 0; left-- {
		var numbers [3]int64
		for i := range numbers {
			n, size := binary.Varint(rest)
			numbers[i], rest = n, rest[max(size, 0):]
		}
		if numbers[1] <= 0 {
			break // as it is for a number that cannot be read
		}
		index += numbers[0]
		v.bins = append(v.bins, bin{index, numbers[1], numbers[2]})
	}
	r.rest = rest
	r.expect(left == 0)
}
