package api

import (
	"strings"
	"testing"
)

func TestParseVariables(t *testing.T) {
	brackets := `{"a":"` + strings.Repeat("[", 3*MaxNesting) + `"}`
	for json, want := range map[string]string{
		"": "{}", " null ": "{}", "{ }": "{}",
		`{ "b" : [1, {"c": null}], "a": "x y" }`: `{"b":[1,{"c":null}],"a":"x y"}`,
		`{"n":9007199254740993,"f":0.10}`:        `{"n":9007199254740993,"f":0.10}`,
		`{"\u00e9\"":1}`:                         `{"é\"":1}`,
		nestedLists(MaxNesting):                  nestedLists(MaxNesting),
		brackets:                                 brackets,
	} {
		input := []byte(json)
		variables, err := ParseVariables(input)
		clear(input) // the result must not refer to it
		if got := string(variables.JSON()); err != nil || got != want {
			t.Errorf("%.60s: got %.60s, %v; want %.60s", json, got, err, want)
		}
	}
}

func TestParseVariablesRefuses(t *testing.T) {
	for json, want := range map[string]string{
		"[1]": "must be a JSON object", `"a"`: "must be a JSON object", `{"":1}`: "must not be empty",
		`{"a":`: "not valid JSON", `{"a":1} x`: "not valid JSON", `{"a":1,"a":2}`: "not valid JSON", "{\"a\":\"\xff\"}": "not valid JSON",
		nestedLists(MaxNesting + 1): "MaxNesting",
	} {
		if _, err := ParseVariables([]byte(json)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", json, err, want)
		}
	}
}
func nestedLists(depth int) string {
	return `{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
}
