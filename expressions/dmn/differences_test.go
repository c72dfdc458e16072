package dmn_test

import (
	"slices"
	"strings"
)

// differences lists the cases of the kit that Belay does not pass, and why. The
// test fails if any other case does, and if one of these passes.
var differences = []struct{ reason, suite, cases string }{
	{"Java functions are refused", "0076-feel-external-java", "*"},

	{"in Camunda only a list can be filtered or indexed", "0068-feel-equality",
		"list_006 list_007 list_008 list_009 list_010 list_011 list_012 list_013 list_014"},
	{"in Camunda only a list can be filtered or indexed", "0069-feel-list", "012 013 014 015 016 017 018 019 020"},
	{"in Camunda abs() also takes the argument 'number'", "0050-feel-abs-function", "007"},
	{"a context literal may repeat a key, as Camunda's context() may", "0057-feel-context", "008"},
	{"in Camunda the last of two entries with one key counts", "1145-feel-context-function", "003"},
	{"in Camunda context put() replaces whatever is in its path", "1146-feel-context-put-function", "nested009"},

	{"built-in functions do not unwrap a list of one item", "0021-singleton-list", "001"},
	{"built-in functions do not wrap a value in a list", "1140-feel-string-join-function", "015 016"},
	{"built-in functions do not wrap a value in a list", "1145-feel-context-function", "005 009 010 014_b"},
	{"times are compared to the nanosecond", "0068-feel-equality", "time_005 datetime_003_a"},
	{"a boxed 'some' is true if any item satisfies it, as in FEEL", "1153-boxed-some", "006"},
	{"patterns are Java's, not XPath's", "1111-feel-matches-function",
		"caselessmatch10 caselessmatch11 K2-MatchesFunc-1 K2-MatchesFunc-5 K2-MatchesFunc-6 K2-MatchesFunc-13 K2-MatchesFunc-14"},
}

func isDifference(suite, id string) bool {
	for _, difference := range differences {
		if difference.suite == suite && (difference.cases == "*" || slices.Contains(strings.Fields(difference.cases), id)) {
			return true
		}
	}
	return false
}
