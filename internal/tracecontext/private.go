package tracecontext

import "strings"

// Belay's own workers, and its functions for handlers, go on from these words with text that may quote variables.
const (
	Undecodable = "the variables do not fit the Go type"
	Unencodable = "the value cannot be made into variables"
	Misprinted  = "the program must print a JSON object or nothing"
	Refused     = "the job's answer was refused"
)

// Public is the part of a failed job's message that a span may have.
func Public(message string) string {
	for _, words := range []string{Undecodable, Unencodable, Misprinted, Refused} {
		if at := strings.Index(message, words); at >= 0 {
			message = message[:at+len(words)]
		}
	}
	return message
}
