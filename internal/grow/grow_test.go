package grow

import "testing"

func TestRoomDoublesOnlyAFullSlice(t *testing.T) {
	s := make([]int, 99_999, 100_000)
	s[7] = 7
	if kept := Room(s, 1); &kept[0] != &s[0] {
		t.Error("a slice with room was copied")
	}
	if grown := Room(s, 2); len(grown) != len(s) || grown[7] != 7 || cap(grown) < 2*len(s) {
		t.Errorf("got the length %d and the capacity %d", len(grown), cap(grown))
	}
}
