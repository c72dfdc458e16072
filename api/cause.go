package api

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
)

var (
	// varying is a word with a digit in it, such as a number, an id or a time, or an e-mail address.
	varying = regexp.MustCompile(`[\w.+-]+@[\w-]+(?:\.[\w-]+)+|-?(?:\w+[-.:+])*[A-Za-z_]*\d\w*(?:[-.:+]\w+)*`)
	// dateWords are those that stand beside the numbers of a time.
	dateWords = regexp.MustCompile(`\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|` +
		`Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|(?:Octo|Novem|Decem)ber|Oct|Nov|Dec),? +)+\*|\* [AP]M\b`)
	dateStarts = strings.Fields("Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec AM PM")
	starRuns   = regexp.MustCompile(`\*(?:[ ,]+\*)+`)
)

// CauseOf is a failure's message with a * for its numbers, ids and times, so that the failures of one
// outage have one cause. The cause of a cause is itself.
//
// Causes are stored for searches, so a change here needs a new storage format.
func CauseOf(message string) string {
	// The patterns are slow, and thousands of incidents are indexed at once. So each sees only text that it may match.
	words := strings.Split(message, " ")
	for i, word := range words {
		if strings.ContainsAny(word, "0123456789@") {
			words[i] = varying.ReplaceAllString(word, "*")
		}
	}
	cause := strings.Join(words, " ")
	if slices.ContainsFunc(dateStarts, func(start string) bool { return strings.Contains(cause, start) }) {
		cause = dateWords.ReplaceAllString(cause, "*")
	}
	return starRuns.ReplaceAllString(cause, "*")
}

// ErrorHash is the number by which Camunda's API names the message of an incident: Java's hash code of it.
func ErrorHash(message string) (hash int32) {
	for _, unit := range utf16.Encode([]rune(message)) {
		hash = 31*hash + int32(unit)
	}
	return hash
}
