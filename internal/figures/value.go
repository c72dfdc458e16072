// Package figures counts what processes do, by time, in a form that can be added up.
//
// A Value is a count or a histogram. A Sheet holds the values of one owner for one
// stretch of time, and a Book many sheets. Adding is exact and its order does not
// matter, so nodes count by themselves, and a period is the sum of its stretches.
// The package does no I/O; package search stores and reads the sheets.
package figures

import (
	"math"
	"math/bits"
	"slices"
)

// Value counts events and, if they take time, keeps their durations in bins.
type Value struct {
	Count int64
	// Last is the time of the latest event, where that is kept.
	Last int64
	// bins are in order, and none is empty.
	bins []bin
}

// bin holds the durations that agree in their first significantBits, and so differ by at most 1/32.
// Their sum makes a percentile exact where they are all the same, as a timer's are.
type bin struct{ index, count, millis int64 }

// significantBits decides the stored indexes.
const significantBits = 6

func binOf(millis int64) int64 {
	dropped := max(bits.Len64(uint64(millis))-significantBits, 0)
	return int64(dropped)<<(significantBits-1) + millis>>dropped
}

// Time counts an event that took a while. A clock that was set back makes that 0.
func (v *Value) Time(millis int64) {
	millis = max(millis, 0)
	v.Count++
	v.addBin(bin{binOf(millis), 1, millis})
}

// Mark counts an event, and keeps its time if it is the latest.
func (v *Value) Mark(at int64) { v.Count, v.Last = v.Count+1, max(v.Last, at) }

func (v *Value) addBin(b bin) {
	at, found := slices.BinarySearchFunc(v.bins, b.index, func(held bin, index int64) int { return int(held.index - index) })
	if !found {
		v.bins = slices.Insert(v.bins, at, b)
		return
	}
	v.bins[at].count += b.count
	v.bins[at].millis += b.millis
}

// Add adds another value to this one.
func (v *Value) Add(other *Value) {
	v.Count, v.Last = v.Count+other.Count, max(v.Last, other.Last)
	at := 0
	for _, b := range other.bins {
		for at < len(v.bins) && v.bins[at].index < b.index {
			at++
		}
		if at == len(v.bins) || v.bins[at].index > b.index {
			v.bins = slices.Insert(v.bins, at, bin{index: b.index})
		}
		v.bins[at].count += b.count
		v.bins[at].millis += b.millis
	}
}

// Millis is the sum of all durations.
func (v *Value) Millis() (sum int64) {
	for _, b := range v.bins {
		sum += b.millis
	}
	return sum
}

// Percentile is the mean of the bin that holds the shortest duration which that percentage does not exceed.
func (v *Value) Percentile(percent float64) int64 {
	rank := int64(math.Ceil(float64(v.Count) * percent / 100))
	for _, b := range v.bins {
		if rank -= b.count; rank <= 0 {
			return b.millis / b.count
		}
	}
	return 0
}
