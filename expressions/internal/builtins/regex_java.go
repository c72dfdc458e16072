package builtins

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Camunda's patterns are Java's. This file and regex_classes.go rewrite them in
// the notation that Go's matcher and the backtracking one share.

// lineEnds says what a text has that Go's anchors would treat unlike Java's. Only
// then does an anchor become a lookaround, which needs the backtracking matcher.
type lineEnds struct {
	final   bool // the text ends with a line terminator
	unusual bool // it has one other than \n
}

const terminators = `\n\r\x{85}\x{2028}\x{2029}`

func lineEndsOf(text string) lineEnds {
	ends := lineEnds{final: strings.HasSuffix(text, "\n")}
	for _, terminator := range []string{"\r", "\u0085", "\u2028", "\u2029"} {
		ends.final = ends.final || strings.HasSuffix(text, terminator)
		ends.unusual = ends.unusual || strings.Contains(text, terminator)
	}
	return ends
}

// modes are the flags that the translator applies itself.
type modes struct{ dotAll, multiline, comments bool }

type translator struct {
	modes
	rest    string
	ends    lineEnds
	outline bool
	outer   []modes // to restore as each open group closes
	spent   int     // bytes of expanded classes
	err     error
}

func translate(pattern string, ends lineEnds, outline bool) (reading, error) {
	t := translator{rest: pattern, ends: ends, outline: outline}
	var out strings.Builder
	for t.skipComments(); t.rest != "" && t.err == nil; t.skipComments() {
		out.WriteString(t.atom())
	}
	return reading{source: out.String(), expansion: t.spent}, t.err
}

func (t *translator) fail(format string, arguments ...any) string {
	if t.err == nil {
		t.err = fmt.Errorf(format, arguments...)
	}
	t.rest = ""
	return ""
}

func (t *translator) next() rune {
	c, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return c
}

func (t *translator) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

// match passes what an anchored pattern matches, and returns its groups or nil.
func (t *translator) match(pattern *regexp.Regexp) []string {
	const longest = 64
	m := pattern.FindStringSubmatch(t.rest[:min(len(t.rest), longest)])
	if m != nil {
		t.rest = t.rest[len(m[0]):]
	}
	return m
}

func (t *translator) skipComments() {
	for t.comments {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !t.accept("#") {
			return
		}
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	}
}

func (t *translator) atom() string {
	switch c := t.next(); c {
	case '\\':
		return t.escape()
	case '[':
		return t.class(0)
	case '(':
		return t.group()
	case ')':
		if last := len(t.outer) - 1; last >= 0 {
			t.modes, t.outer = t.outer[last], t.outer[:last]
		}
		return ")"
	case '.':
		if t.dotAll {
			return `(?s:.)`
		}
		return `[^` + terminators + `]`
	case '^':
		return t.lineStart()
	case '$':
		return t.lineEnd(t.multiline)
	default:
		return string(c)
	}
}

const notWithinCRLF = `(?!(?<=\r)\n)`

func (t *translator) lineStart() string {
	switch {
	case !t.multiline:
		return `\A`
	case t.ends.final || t.ends.unusual:
		return `(?:(?<![^` + terminators + `])(?!\z)` + notWithinCRLF + `)`
	}
	return `(?m:^)`
}

func (t *translator) lineEnd(multiline bool) string {
	switch {
	case multiline && t.ends.unusual:
		return `(?:(?![^` + terminators + `])` + notWithinCRLF + `)`
	case multiline:
		return `(?m:$)`
	case t.ends.final:
		return `(?:(?=(?:\r\n|[` + terminators + `])?\z)` + notWithinCRLF + `)`
	}
	return `\z`
}

var inlineFlags = regexp.MustCompile(`^\?([a-zA-Z]*)(?:-([a-zA-Z]*))?([:)])`)

// group reads what follows "(". Of the flags, only i is left to the matcher.
func (t *translator) group() string {
	m := t.match(inlineFlags)
	if m == nil || m[3] == ":" {
		t.outer = append(t.outer, t.modes)
	}
	if m == nil {
		return "("
	}
	fold := ""
	for i, flag := range m[1] + m[2] {
		switch on := i < len(m[1]); {
		case flag == 's':
			t.dotAll = on
		case flag == 'm':
			t.multiline = on
		case flag == 'x':
			t.comments = on
		case flag == 'i' && t.outline:
		case flag == 'i' && on:
			fold = "i"
		case flag == 'i':
			fold = "-i"
		case flag != 'u': // case is always folded as in Unicode
			return t.fail("the flag %c is not supported", flag)
		}
	}
	if fold == "" && m[3] == ")" {
		return ""
	}
	return "(?" + fold + m[3]
}

// escape reads what follows a backslash outside a class.
func (t *translator) escape() string {
	switch {
	case t.accept("R"):
		return `(?:\r\n|[` + shorthands['v'] + `])`
	case t.accept("Z"):
		return t.lineEnd(false)
	// Negated, not spelt out: folding the case of a wide range takes milliseconds.
	case t.accept("P"):
		return "[^" + t.property(false) + "]"
	case t.rest != "" && strings.IndexByte("HSV", t.rest[0]) >= 0:
		return "[^" + shorthands[unicode.ToLower(t.next())] + "]"
	case t.rest != "" && strings.IndexByte("AzbBGk123456789", t.rest[0]) >= 0:
		return `\` + string(t.next())
	}
	text, isClass := t.sharedEscape()
	if isClass {
		return "[" + text + "]"
	}
	return text
}

var (
	numericEscape = regexp.MustCompile(`^(?:0([0-3][0-7]{2}|[0-7]{0,2})|x([[:xdigit:]]{2})|x\{([[:xdigit:]]{1,6})\}|u([[:xdigit:]]{4}))`)
)

// sharedEscape reads an escape that may also stand in a class. It returns
// characters, or else the members of a class.
func (t *translator) sharedEscape() (text string, isClass bool) {
	if m := t.match(numericEscape); m != nil {
		code, _ := strconv.ParseInt("0"+m[1], 8, 32)
		if hex := m[2] + m[3] + m[4]; hex != "" {
			code, _ = strconv.ParseInt(hex, 16, 32)
		}
		return character(rune(code)), false
	}
	if t.rest == "" || t.rest == "c" {
		return t.fail("it ends in the middle of an escape"), false
	}
	switch c := t.next(); {
	case c == 'Q':
		var quoted strings.Builder
		text, t.rest, _ = strings.Cut(t.rest, `\E`)
		for _, c := range text {
			quoted.WriteString(character(c))
		}
		return quoted.String(), false
	case c == 'c':
		return character(t.next() ^ 64), false
	case c == 'e':
		return character(0x1B), false
	case c == 'p' || c == 'P':
		return t.property(c == 'P'), true
	case slices.Contains([]rune("afnrtdDwW"), c):
		return `\` + string(c), false
	case shorthands[c] != "":
		return shorthands[c], true
	case c < utf8.RuneSelf && shorthands[unicode.ToLower(c)] != "":
		return t.members("[^" + shorthands[unicode.ToLower(c)] + "]"), true
	case c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c)):
		return t.fail(`\%c is not supported`, c), false
	default:
		return character(c), false
	}
}

// character writes c so that it means itself, within a class and outside.
func character(c rune) string { return `\x{` + strconv.FormatInt(int64(c), 16) + `}` }
