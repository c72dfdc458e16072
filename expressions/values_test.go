package expressions_test

import (
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

func TestJSONSurvives(t *testing.T) {
	for input, want := range map[string]string{
		orderJSON: orderJSON,
		`[9007199254740993,-9223372036854775808,0.1,1234567890123456789012345678901234567890]`: "",
		`{"z":1,"a":"<b>&é😀\n","":[],"m":{}}`:                                                  "",
		" { \"a\" : 1, \"b\": 0, \"a\" : 2 }\r\n":                                              `{"a":2,"b":0}`,
		`[1.50, 1E3, -0, 2.5e-3]`:                                                              `[1.5,1000,0,0.0025]`,
		strings.Repeat("[", 256) + strings.Repeat("]", 256):                                    "",
	} {
		if want == "" {
			want = input
		}
		v, err := expressions.FromJSON([]byte(input))
		got, writeErr := expressions.ToJSON(v)
		if err != nil || writeErr != nil || string(got) != want {
			t.Errorf("%s: got %s, %v, %v", input, got, err, writeErr)
		}
	}
}

func TestBadJSONIsRefused(t *testing.T) {
	for input, want := range map[string]string{
		``: "found nothing", `{"a":`: "EOF", `[1,`: "EOF", `[1,]`: "invalid character", `{} x`: "after the JSON value", `{a:1}`: "invalid character",
		`1e999999999`: "out of range", strings.Repeat("[", 257) + strings.Repeat("]", 257): "limit of 256",
	} {
		if _, err := expressions.FromJSON([]byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", input, err, want)
		}
	}
	if _, err := expressions.ToJSON([]expressions.Value{1.5}); err == nil {
		t.Error("a float64 was written")
	}
}

func TestDescribeAndTemporalText(t *testing.T) {
	for source, want := range map[string]struct{ description, temporal string }{
		`null`:                                 {`null`, ``},
		`42`:                                   {`the number 42`, ``},
		`"a\n\u001b"`:                          {`the string "a\n\u001B"`, ``},
		`"` + strings.Repeat("é", 999) + `"`:   {`the string "` + strings.Repeat("é", 39) + `…`, ``},
		`[1, 2, 3]`:                            {`a list of 3 items`, ``},
		`{a: 1}`:                               {`a context of 1 entry`, ``},
		`[1..2)`:                               {`the range [1..2)`, ``},
		`@"PT26H"`:                             {`the days and time duration P1DT2H`, `P1DT2H`},
		`@"2020-04-06T08:00:00@Europe/Berlin"`: {`the date and time 2020-04-06T08:00:00@Europe/Berlin`, `2020-04-06T08:00:00+02:00[Europe/Berlin]`},
	} {
		v := evaluate(t, source)
		text, ok := expressions.TemporalText(v)
		if got := expressions.Describe(v); got != want.description || text != want.temporal || ok != (text != "") {
			t.Errorf("%.40s: got %s and %q", source, got, text)
		}
	}
}

func TestStoredTimesAreReadBack(t *testing.T) {
	for text, want := range map[string]string{
		"08:30:00@Europe/Berlin": `"08:30:00@Europe/Berlin"`,
		"08:30:00+02:00":         `"08:30:00+02:00"`,
		"08:30:00":               `"08:30"`,
		"08:30:15":               `"08:30:15"`,
	} {
		stored, err := expressions.ToJSON(evaluate(t, `time("`+text+`")`))
		if err != nil || string(stored) != want {
			t.Errorf("%s is stored as %s, %v", text, stored, err)
		}
		if same := evaluate(t, `is(time(`+want+`), time("`+text+`"))`); same != true {
			t.Errorf("%s is not read back from %s", text, want)
		}
	}
}
