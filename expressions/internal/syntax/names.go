package syntax

import (
	"strings"
	"unicode/utf8"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// keywords end a name of several words.
var keywords = map[string]bool{
	"and": true, "or": true, "in": true, "then": true, "else": true,
	"return": true, "satisfies": true, "between": true, "instance": true,
}

// The built-in functions whose names hold a keyword, and the built-in
// properties whose names hold a space.
var (
	keywordFunctions = []string{"date and time", "years and months duration", "get or else", "and", "or"}
	spacedProperties = []string{"time offset", "start included", "end included"}
)

// Vocabulary is what a decision model declares. With one, names may hold spaces
// and symbols, as the standard allows; without, such names need backticks, as
// in Camunda.
type Vocabulary struct {
	Types map[string]*value.Type
	names trie
}

// trie holds names by their parts, so that spacing does not matter.
type trie struct {
	name string
	next map[string]*trie
}

// firstPart returns the word, or else the one symbol, that text begins with.
func firstPart(text string) string {
	if word := wordPart(text); word != "" {
		return word
	}
	_, size := utf8.DecodeRuneInString(text)
	return text[:size]
}

// Declare makes a name known. Of the known names, the longest that fits is read.
func (v *Vocabulary) Declare(name string) {
	rest := strings.TrimLeftFunc(name, isSpace)
	if c, _ := utf8.DecodeRuneInString(rest); !startsWord(c) || wordPart(rest) == rest {
		return // a single word needs no help, and a number must stay one
	}
	node := &v.names
	for depth := 0; rest != ""; depth++ {
		if depth == value.MaxNesting {
			return
		}
		part := firstPart(rest)
		if node.next == nil {
			node.next = map[string]*trie{}
		}
		if node.next[part] == nil {
			node.next[part] = &trie{}
		}
		node, rest = node.next[part], strings.TrimLeftFunc(rest[len(part):], isSpace)
	}
	node.name = name
}

// longest returns the longest declared name that comes next, and its length.
func (v *Vocabulary) longest(text string, dots bool) (name string, length int) {
	for node, rest := &v.names, text; rest != ""; rest = strings.TrimLeftFunc(rest, isSpace) {
		part := firstPart(rest)
		if node = node.next[part]; node == nil || part == "." && !dots {
			break
		}
		rest = rest[len(part):]
		if node.name != "" {
			name, length = node.name, len(text)-len(rest)
		}
	}
	return name, length
}

// words reads words up to a keyword. It returns "" if there are none.
func (s *scanner) words() string {
	var words []string
	for word := s.peekWord(); word != "" && !keywords[word]; word = s.peekWord() {
		words = append(words, word)
		s.advance(len(word))
	}
	return strings.Join(words, " ")
}

func (s *scanner) backticked() string {
	name, _, closed := strings.Cut(s.rest()[1:], "`")
	if !closed {
		s.failAt(s.pos, "the name in backticks is never closed")
	}
	s.advance(len(name) + 2)
	return name
}

// name reads a reference to a variable, a function or an entry, or returns "".
// A declared name with a dot in it counts only if dots is set.
func (p *parser) name(dots bool) string {
	if p.at("`") {
		return p.backticked()
	}
	ahead := p.scanner
	name := ahead.words()
	if p.vocabulary != nil {
		if declared, length := p.vocabulary.longest(p.rest(), dots); declared != "" && p.pos+length >= ahead.end {
			p.advance(length)
			return declared
		}
	} else if !ahead.at("(") && name != "" {
		// In Camunda only a function's name may hold spaces.
		name = p.peekWord()
		p.advance(len(name))
		return name
	}
	p.scanner = ahead
	return name
}

// keywordFunction reads the name of a call such as "date and time(", or returns "".
func (s *scanner) keywordFunction() string {
	for _, name := range keywordFunctions {
		if ahead := *s; ahead.acceptWords(name) && ahead.at("(") {
			*s = ahead
			return name
		}
	}
	return ""
}

// property reads the name after a dot, which may be a keyword.
func (p *parser) property() string {
	for _, name := range spacedProperties {
		if p.acceptWords(name) {
			return name
		}
	}
	if word := p.peekWord(); keywords[word] {
		p.advance(len(word))
		return word
	}
	start := p.pos
	name := p.name(false)
	if p.pos == start {
		p.expected(`a name after "."`)
	}
	return name
}

// declaration reads the name of a new parameter or loop variable.
func (p *parser) declaration() string {
	if p.at("`") {
		return p.backticked()
	}
	name := p.words()
	if name == "" {
		p.expected("a name")
	}
	return name
}

// label reads a name and its colon, if they come next. As the key of a context
// it may hold symbols.
func (s *scanner) label(symbols string) (string, bool) {
	ahead := *s
	var name string
	if s.at("`") {
		name = ahead.backticked()
	} else if s.peekWord() != "" {
		rest := strings.TrimLeftFunc(s.rest(), func(c rune) bool {
			return continuesWord(c) || isSpace(c) || strings.ContainsRune(symbols, c)
		})
		name = s.rest()[:len(s.rest())-len(rest)]
		name, _, _ = strings.Cut(name, "/*")
		name, _, _ = strings.Cut(name, "//")
		ahead.advance(len(name))
		name = strings.TrimRightFunc(name, isSpace)
	}
	if ahead.pos == s.pos || !ahead.accept(":") {
		return "", false
	}
	*s = ahead
	return name, true
}
