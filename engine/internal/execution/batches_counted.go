package execution

import (
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
)

// A dry run hands its matches to the caller, who gives them back to confirm them. So counting stores
// nothing, and any node can take the confirmation. Keys lie close together, so their differences pack well.

// PackMatches writes matches, which are in the order of their keys, as text.
func PackMatches(target search.Target, matches []search.Match) string {
	numbers, last := []byte{byte(target)}, api.Key(0)
	for _, m := range matches {
		for _, difference := range []api.Key{m.Key - last, m.Key - m.Instance, m.Instance - m.Root} {
			numbers = binary.AppendVarint(numbers, int64(difference))
		}
		last = m.Key
	}
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.DefaultCompression) // the level is valid, and a buffer takes everything
	_, _ = w.Write(numbers)
	_ = w.Close()
	return base64.RawURLEncoding.EncodeToString(packed.Bytes())
}

func unpackMatches(target search.Target, text string) (matches []search.Match, _ error) {
	unreadable := refuse.Invalid("what was counted does not come from a dry run of this action; count again")
	numbers := bufio.NewReader(flate.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(text))))
	if first, err := numbers.ReadByte(); err != nil || first != byte(target) {
		return nil, unreadable
	}
	for last := api.Key(0); len(matches) <= search.MaxMatches; { // a short text can ask for many
		var differences [3]api.Key
		for i := range differences {
			n, err := binary.ReadVarint(numbers)
			if i == 0 && errors.Is(err, io.EOF) {
				return matches, nil
			} else if err != nil || i == 0 && n <= 0 {
				return nil, unreadable
			}
			differences[i] = api.Key(n)
		}
		last += differences[0]
		matches = append(matches, search.Match{Key: last, Instance: last - differences[1], Root: last - differences[1] - differences[2]})
	}
	return nil, refuse.Invalid("more than %d matches cannot be confirmed at once; narrow the filter", search.MaxMatches)
}

// KeepCounted gives the matches that a dry run has packed. Those that are no longer among the present
// matches come first, and gone is their number.
func KeepCounted(target search.Target, packed string, present []search.Match) (matches []search.Match, gone int, _ error) {
	counted, err := unpackMatches(target, packed)
	var still []search.Match
	for _, m := range counted {
		for len(present) > 0 && present[0].Key < m.Key {
			present = present[1:]
		}
		if len(present) > 0 && present[0].Key == m.Key {
			still = append(still, present[0])
		} else {
			matches = append(matches, m)
		}
	}
	return append(matches, still...), len(matches), err
}
