package search

import (
	"strings"
	"testing"
)

func TestOnlyEqualValuesShareAFingerprint(t *testing.T) {
	zeros := strings.Repeat("0", 60)
	seen := map[string]string{}
	for _, spellings := range [][]string{
		{`100`, `100.0`, `1e2`, `1.00E+2`, `1000e-1`}, {`"100"`}, {`"100.0"`}, {`-100`}, {`0`, `-0`, `0.00`, `-0.0`, `0e7`}, {`0.1`, `0.10`, `1E-1`},
		{`0.10000000000000000001`}, {`9007199254740993`, `9007199254740993.0`}, {`9007199254740992`},
		{`1e60`, `1` + zeros}, {`1e-61`, `0.` + zeros + `1`}, {`1e40`, `1` + zeros[:40]}, {`1e39`, `1` + zeros[:39]}, {`1e999999999999`},
		{`"Müller"`, `"M\u00fcller"`, `"M\u00FCller"`}, {`"M\\u00fcller"`, `"M\u005cu00fcller"`}, {`"a/b"`, `"a\/b"`},
		{`"\"\n"`, `"\u0022\u000A"`}, {`"\u0000"`}, {`"😀"`, `"\ud83d\ude00"`}, {"\"\uFFFD\"", `"\ud83d"`},
		{`{"a":1,"ü":[2,"\"1.0"]}`, `{ "\u00fc": [2.0, "\"1.0"], "a": 1 }`}, {`{"a":1,"ü":[2,"\"1"]}`}, {`[1,2]`, `[1.0, 2]`}, {`[2,1]`}, {`[12]`},
		{`true`}, {`null`}, {`{"cut":`}, {``},
	} {
		want := fingerprint(Unescaped(spellings[0]))
		if other, ok := seen[want]; ok {
			t.Errorf("%s would be found by %s", spellings[0], other)
		}
		seen[want] = spellings[0]
		for _, spelling := range spellings {
			if got := fingerprint(Unescaped(spelling)); got != want {
				t.Errorf("%s has the fingerprint %s, and %s has %s", spelling, got, spellings[0], want)
			}
		}
	}
}
