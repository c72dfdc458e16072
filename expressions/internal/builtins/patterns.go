package builtins

import (
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

func init() {
	const invalid = "has an invalid pattern or flag"
	define3("matches(input, pattern, flags?)", matches).orElse(invalid)
	define4("replace(input, pattern, replacement, flags?)", replace).paysItself().orElse("has an invalid pattern, replacement or flag")
	define2("split(string, delimiter)", split).orElse(invalid)
	define2("extract(string, pattern)", extract).orElse(invalid)
	define2("extract(input, pattern)", extract).orElse(invalid)
}

func matches(r *Run, input, pattern string, flags Value) Value {
	re := compileRegex(r, pattern, flags, input)
	if re == nil {
		return nil
	}
	return len(re.find(r, input, 1)) > 0
}

func split(r *Run, s, delimiter string) Value {
	re := compileRegex(r, delimiter, nil, s)
	if re == nil {
		return nil
	}
	parts, start := []Value{}, 0
	for _, match := range findAll(r, re, s) {
		if match[1] > 0 { // an empty match at the start separates nothing
			parts, start = append(parts, s[start:match[0]]), match[1]
		}
	}
	return append(parts, s[start:])
}

func extract(r *Run, s, pattern string) Value {
	re := compileRegex(r, pattern, nil, s)
	if re == nil {
		return nil
	}
	found := []Value{}
	for _, match := range findAll(r, re, s) {
		found = append(found, s[match[0]:match[1]])
	}
	return found
}

// findAll stops at the number of matches that the budget could not pay for.
func findAll(r *Run, re regex, text string) [][]int {
	matchBytes := value.ItemBytes * (2 + re.groups())
	found := re.find(r, text, int(r.BytesLeft()/int64(matchBytes))+1)
	r.Allocate(len(found) * matchBytes)
	return found
}

func replace(r *Run, input, pattern, replacement string, flags Value) Value {
	re := compileRegex(r, pattern, flags, input)
	if re == nil {
		return nil
	}
	r.Step(len(replacement))
	pieces, ok := parseReplacement(replacement, re)
	if !ok {
		return nil
	}
	var out strings.Builder
	write := func(text string) {
		r.Allocate(len(text))
		out.WriteString(text)
	}
	start := 0
	for _, match := range findAll(r, re, input) {
		r.Step(len(pieces))
		write(input[start:match[0]])
		for _, piece := range pieces {
			write(piece.text)
			if piece.group >= 0 && match[2*piece.group] >= 0 {
				write(input[match[2*piece.group]:match[2*piece.group+1]])
			}
		}
		start = match[1]
	}
	write(input[start:])
	return out.String()
}

// piece is plain text followed by a group, or by nothing if group is negative.
type piece struct {
	text  string
	group int
}

// parseReplacement reads Java's notation: $1, ${name}, and a backslash to quote.
func parseReplacement(text string, re regex) ([]piece, bool) {
	var pieces []piece
	for {
		i := strings.IndexAny(text, `$\`)
		switch {
		case i < 0:
			return append(pieces, piece{text, -1}), true
		case i == len(text)-1:
			return nil, false
		case text[i] == '\\':
			pieces, text = append(pieces, piece{text[:i] + text[i+1:i+2], -1}), text[i+2:]
			continue
		}
		group, rest := groupReference(text[i+1:], re)
		if group < 0 {
			return nil, false
		}
		pieces, text = append(pieces, piece{text[:i], group}), rest
	}
}

// groupReference reads "{name}", or as many digits as still number a group.
func groupReference(text string, re regex) (group int, rest string) {
	if name, rest, ok := strings.Cut(text, "}"); text[0] == '{' && ok {
		return re.groupNamed(name[1:]), rest
	}
	group, rest = -1, text
	for length := 1; length <= min(len(text), 3); length++ {
		if n, err := strconv.ParseUint(text[:length], 10, 16); err == nil && int(n) <= re.groups() {
			group, rest = int(n), text[length:]
		}
	}
	return group, rest
}
