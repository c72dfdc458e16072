package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/belay-bpmn/belay/expressions/internal/decimal"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// Error is a syntax error. Lines and columns count characters from 1.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// scanner reads the source on demand. There is no list of tokens, because what
// a name is (it may hold spaces and symbols) depends on where it stands.
// Between calls, pos is never at white space or a comment.
type scanner struct {
	source string
	pos    int
	end    int // where the last token ended
}

func (s *scanner) rest() string { return s.source[s.pos:] }

func (s *scanner) atEnd() bool { return s.pos == len(s.source) }

// failAt unwinds to the parser's entry point.
func (s *scanner) failAt(pos int, format string, arguments ...any) {
	before := s.source[:pos]
	panic(&Error{
		Line:    1 + strings.Count(before, "\n"),
		Column:  1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Message: fmt.Sprintf(format, arguments...),
	})
}

// hints helps those who write another language by habit.
var hints = []struct{ found, advice string }{
	{"==", `compare with "="`}, {"&&", `write "and"`}, {"||", `write "or"`}, {"!", `write "not(…)" or "!="`},
	{"'", "strings take double quotes"}, {"${", `write the expression without "${…}"`},
	{"%", `write "modulo(a, b)"`}, {"“", "strings take straight double quotes"},
}

func (s *scanner) expected(what string) {
	if s.atEnd() {
		s.failAt(s.pos, "expected %s, but the expression ends", what)
	}
	for _, hint := range hints {
		if s.at(hint.found) {
			s.failAt(s.pos, "expected %s, but found %q: %s", what, hint.found, hint.advice)
		}
	}
	found := s.peekWord()
	if found == "" {
		_, size := utf8.DecodeRuneInString(s.rest())
		found = s.rest()[:size]
	}
	s.failAt(s.pos, "expected %s, but found %q", what, value.Shorten(found))
}

// advance passes n bytes, and the white space and comments after them.
func (s *scanner) advance(n int) {
	s.pos += n
	s.end = s.pos
	for {
		s.pos = len(s.source) - len(strings.TrimLeftFunc(s.rest(), isSpace))
		switch {
		case s.at("//"):
			line, _, _ := strings.Cut(s.rest(), "\n")
			s.pos += len(line)
		case s.at("/*"):
			comment, _, closed := strings.Cut(s.rest()[2:], "*/")
			if !closed {
				s.failAt(s.pos, "the comment is never closed")
			}
			s.pos += len(comment) + len("/**/")
		default:
			return
		}
	}
}

func (s *scanner) at(symbol string) bool { return strings.HasPrefix(s.rest(), symbol) }

func (s *scanner) accept(symbol string) bool {
	found := s.at(symbol)
	if found {
		s.advance(len(symbol))
	}
	return found
}

// acceptAny returns the first of the symbols that comes next, or "".
func (s *scanner) acceptAny(symbols ...string) string {
	for _, symbol := range symbols {
		if s.accept(symbol) {
			return symbol
		}
	}
	return ""
}

func (s *scanner) expect(symbol string) {
	if !s.accept(symbol) {
		s.expected(strconv.Quote(symbol))
	}
}

func isSpace(c rune) bool { return unicode.IsSpace(c) || c == '\uFEFF' || c == '\u200B' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func startsWord(c rune) bool {
	const firstAstral = 0x10000 // the standard lets emoji be names
	return unicode.IsLetter(c) || c == '_' || c == '$' || c >= firstAstral
}

func continuesWord(c rune) bool { return startsWord(c) || unicode.IsDigit(c) || unicode.IsMark(c) }

// wordPart returns the letters and digits that text begins with.
func wordPart(text string) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, continuesWord))]
}

func (s *scanner) peekWord() string {
	if c, _ := utf8.DecodeRuneInString(s.rest()); !startsWord(c) || s.at("${") {
		return ""
	}
	return wordPart(s.rest())
}

// acceptWords passes a phrase, however its words are spaced, or nothing.
func (s *scanner) acceptWords(phrase string) bool {
	ahead := *s
	for word := range strings.SplitSeq(phrase, " ") {
		if !ahead.at(word) || ahead.peekWord() != word {
			return false
		}
		ahead.advance(len(word))
	}
	*s = ahead
	return true
}

func (s *scanner) expectWord(word string) {
	if !s.acceptWords(word) {
		s.expected(strconv.Quote(word))
	}
}

func (s *scanner) atNumber() bool {
	text := strings.TrimPrefix(s.rest(), ".")
	return text != "" && isDigit(text[0])
}

func (s *scanner) number() value.Number {
	text, length := s.rest(), 0
	digitsAfter := func(prefixes ...string) {
		for _, prefix := range prefixes {
			rest, ok := strings.CutPrefix(text[length:], prefix)
			if ok && rest != "" && isDigit(rest[0]) {
				length = len(text) - len(strings.TrimLeft(rest, "0123456789"))
				return
			}
		}
	}
	digitsAfter("")
	digitsAfter(".")
	digitsAfter("e", "E", "e+", "E+", "e-", "E-")
	n, ok := decimal.ParseWritten(text[:length])
	if !ok {
		s.failAt(s.pos, "the number is out of range")
	}
	s.advance(length)
	return n
}

func (s *scanner) stringLiteral() string {
	var text strings.Builder
	for rest := s.rest()[1:]; ; {
		i := strings.IndexAny(rest, `"\`)
		if i < 0 {
			s.failAt(s.pos, "the string is never closed")
		}
		text.WriteString(rest[:i])
		if rest[i] == '"' {
			s.advance(len(s.rest()) - len(rest) + i + 1)
			return text.String()
		}
		c, length := unescape(rest[i:])
		text.WriteRune(c)
		rest = rest[i+length:]
	}
}

// unescape reads the escape that text begins with. An unknown one keeps its
// backslash, so that "\d" is a regular expression.
func unescape(text string) (c rune, length int) {
	if len(text) > 1 {
		if i := strings.IndexByte(`"'\nrtbf`, text[1]); i >= 0 {
			return rune("\"'\\\n\r\t\b\f"[i]), 2
		}
	}
	if c, ok := codePoint(text, `\U`, 6); ok {
		return c, 8
	}
	if c, ok := codePoint(text, `\u`, 4); ok {
		low, _ := codePoint(text[6:], `\u`, 4)
		if pair := utf16.DecodeRune(c, low); pair != utf8.RuneError {
			return pair, 12
		}
		return c, 6
	}
	return '\\', 1
}

func codePoint(text, prefix string, digits int) (rune, bool) {
	hex, ok := strings.CutPrefix(text, prefix)
	if !ok || len(hex) < digits {
		return 0, false
	}
	c, err := strconv.ParseUint(hex[:digits], 16, 32)
	return rune(c), err == nil
}
