package state

import "time"

// TimeOf turns stored milliseconds into a time; 0, which stands for none, into the zero time.
func TimeOf(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

// MillisOf is the reverse of TimeOf.
func MillisOf(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
