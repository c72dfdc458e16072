package builtins

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// maxExpansion bounds the bytes that nested and negated classes are spelt out to.
const maxExpansion = 1 << 20

// shorthands has the members of the classes that Go lacks or defines otherwise.
var shorthands = map[rune]string{
	'h': ` \t\x{a0}\x{1680}\x{180e}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}`,
	'v': `\x{b}\f` + terminators,
	's': ` \t\n\x{b}\f\r`,
}

// properties has the members of Java's own classes. Those of POSIX are ASCII.
var properties = map[string]string{
	"Lower": `a-z`, "Upper": `A-Z`, "Alpha": `a-zA-Z`, "Digit": `0-9`, "Alnum": `a-zA-Z0-9`, "XDigit": `0-9a-fA-F`,
	"ASCII": `\x{0}-\x{7f}`, "Punct": `!-/:-@\x{5b}-\x{60}\x{7b}-~`, "Graph": `!-~`, "Print": ` -~`,
	"Blank": ` \t`, "Space": shorthands['s'], "Cntrl": `\x{0}-\x{1f}\x{7f}`,

	"IsLetter": `\p{L}`, "IsDigit": `\p{Nd}`, "IsPunctuation": `\p{P}`, "IsControl": `\p{Cc}`, "IsTitlecase": `\p{Lt}`,
	"IsAlphabetic": `\p{L}\p{Nl}` + membersOf(unicode.Other_Alphabetic), "IsWhite_Space": membersOf(unicode.White_Space),
	"IsLowercase": `\p{Ll}` + membersOf(unicode.Other_Lowercase), "IsUppercase": `\p{Lu}` + membersOf(unicode.Other_Uppercase),
	"javaLetterOrDigit": `\p{L}\p{Nd}`, "javaSpaceChar": `\p{Z}`,
}

var propertyAliases = map[string]string{
	"javaLetter": "IsLetter", "javaDigit": "IsDigit", "javaAlphabetic": "IsAlphabetic", "IsAlpha": "IsAlphabetic",
	"javaLowerCase": "IsLowercase", "javaUpperCase": "IsUppercase", "IsWhiteSpace": "IsWhite_Space",
}

var (
	propertyName = regexp.MustCompile(`^(?:\{(?:(?:script|sc|general_category|gc)=)?(\w+)\}|([A-Z]))`)
	// Java lacks these, but would read "[[:alpha:]]" as five characters, which nobody means.
	posixClass = regexp.MustCompile(`^\[:\^?[a-z]+:\]`)
)

// property reads the name after \p or \P, and returns the members of that class.
func (t *translator) property(negated bool) string {
	m := t.match(propertyName)
	if m == nil {
		return t.fail(`\p needs the name of a class, as in \p{L}`)
	}
	name := m[1] + m[2]
	if alias, ok := propertyAliases[name]; ok {
		name = alias
	}
	members, known := properties[name]
	if table := strings.TrimPrefix(name, "Is"); unicode.Categories[table] != nil || unicode.Scripts[table] != nil {
		members = `\p{` + table + `}`
	} else if !known {
		return t.fail(`\p{%s} is not supported`, name)
	}
	if t.outline {
		return `\d`
	}
	if negated {
		return t.members("[^" + members + "]")
	}
	return t.spend(members)
}

// class reads what follows "[", and returns a class without nesting and "&&".
func (t *translator) class(depth int) string {
	if depth == value.MaxNesting {
		return t.fail("its classes are nested too deeply")
	}
	open := "["
	if t.accept("^") {
		open = "[^"
	}
	members := ""
	if t.accept("]") {
		members = character(']')
	}
	members += t.union(depth)
	for t.accept("&&") {
		// What both have is what neither lacks.
		if other := t.union(depth); other != "" {
			members = t.members("[^" + t.members("[^"+members+"]") + t.members("[^"+other+"]") + "]")
		}
	}
	if !t.accept("]") {
		return t.fail("a [ is never closed")
	}
	return open + members + "]"
}

// union reads members up to "&&" or "]".
func (t *translator) union(depth int) string {
	var members strings.Builder
	for t.rest != "" && t.rest[0] != ']' && !strings.HasPrefix(t.rest, "&&") {
		text, isClass := t.member(depth)
		members.WriteString(text)
		if isClass && t.accept("-") { // no range begins with a class
			members.WriteString(character('-'))
		}
	}
	return members.String()
}

func (t *translator) member(depth int) (text string, isClass bool) {
	if t.rest[0] == '[' {
		if m := t.match(posixClass); m != nil {
			return t.members("[" + m[0] + "]"), true
		}
	}
	switch c := t.next(); {
	case c == '\\':
		return t.sharedEscape()
	case c == '[':
		return t.members(t.class(depth + 1)), true
	case c == '^', c == '-' && strings.HasPrefix(t.rest, "["):
		return character(c), false
	default:
		return string(c), false
	}
}

// members spells out a class, so that it can stand within another.
func (t *translator) members(class string) string {
	if t.err != nil {
		return ""
	}
	parsed, err := syntax.Parse(class, syntax.Perl)
	if err != nil {
		return t.fail("%w", plainly(err))
	}
	// The parser simplifies a class to whichever of these it can.
	ranges := parsed.Rune
	switch parsed.Op {
	case syntax.OpAnyChar:
		ranges = []rune{0, unicode.MaxRune}
	case syntax.OpAnyCharNotNL:
		ranges = []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}
	case syntax.OpLiteral:
		c, other := ranges[0], ranges[0]
		if parsed.Flags&syntax.FoldCase != 0 {
			other = unicode.SimpleFold(c)
		}
		ranges = []rune{c, c, other, other}
	default:
	}
	if len(ranges) == 0 {
		return `\p{Cs}` // no text has surrogates
	}
	var members strings.Builder
	for i := 0; i < len(ranges); i += 2 {
		members.WriteString(character(ranges[i]) + "-" + character(ranges[i+1]))
	}
	return t.spend(members.String())
}

func (t *translator) spend(members string) string {
	const tableBytes = 2048 // about what a matcher makes of one \p
	t.spent += len(members) + tableBytes*strings.Count(members, `\p`)
	if t.spent > maxExpansion {
		return t.fail("%w", errPatternTooLarge)
	}
	return members
}

func membersOf(table *unicode.RangeTable) string {
	var members strings.Builder
	add := func(low, high, stride rune) {
		if stride == 1 {
			members.WriteString(character(low) + "-" + character(high))
			return
		}
		for c := low; c <= high; c += stride {
			members.WriteString(character(c))
		}
	}
	for _, r := range table.R16 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	for _, r := range table.R32 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	return members.String()
}
