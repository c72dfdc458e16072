package builtins

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"time"

	syntax2 "github.com/dlclark/regexp2/v2/syntax"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// regex is a compiled pattern. Camunda's patterns are Java's, which may look
// around and refer back. Only those go to a backtracking matcher; all others
// get Go's, which takes linear time for a match.
type regex interface {
	// find returns the byte ranges of the groups of up to limit matches.
	find(r *Run, text string, limit int) [][]int
	groups() int
	groupNamed(name string) int
}

const (
	maxPatternBytes = 64 << 10
	// maxWeight bounds the memory of a matcher, and its time for one character.
	maxWeight = 250_000

	maxCachedPatterns = 256
	maxCachedSteps    = 50_000

	// What compiling costs, for each byte of a pattern and each unit of its weight.
	compileStepsPerByte   = 20
	compileStepsPerWeight = 8
	bytesPerWeight        = 100
)

var errPatternTooLarge = errors.New("it is too large")

// pattern is all that a regex is compiled from.
type pattern struct {
	text, flags string
	ends        lineEnds
	// outline leaves out Unicode's tables and case folding. They are most of the
	// cost of reading a pattern, and do not decide whether it is valid.
	outline bool
}

// compiled is a regex with what it cost to make, or nil for an invalid pattern.
type compiled struct {
	regex
	steps, bytes int
}

var patternCache = struct {
	sync.Mutex
	entries map[pattern]compiled
}{entries: map[pattern]compiled{}}

// compileRegex returns a regex for use on one text, or nil for an invalid pattern or flag.
func compileRegex(r *Run, source string, flags Value, text string) regex {
	letters, ok := optionalText(flags)
	if !ok {
		return nil
	}
	p := pattern{text: source, flags: letters}
	if strings.ContainsAny(source, "^$Z") {
		r.Scan(len(text))
		p.ends = lineEndsOf(text)
	}
	r.Step(2 + len(source)/8)
	// A run pays for a pattern once, cached or not, so that its result does not depend on the cache.
	return value.Once(r, p, func() compiled {
		r.Step(min(len(source), maxPatternBytes) * compileStepsPerByte)
		c := p.cached(r)
		r.Step(c.steps)
		r.Allocate(c.bytes)
		return c
	}).regex
}

func (p pattern) cached(r *Run) compiled {
	patternCache.Lock()
	c, known := patternCache.entries[p]
	patternCache.Unlock()
	if known {
		return c
	}
	p.text, p.flags = strings.Clone(p.text), strings.Clone(p.flags)
	c = p.compile(r)
	if c.steps+len(p.text+p.flags)*compileStepsPerByte <= maxCachedSteps {
		patternCache.Lock()
		defer patternCache.Unlock()
		if len(patternCache.entries) == maxCachedPatterns {
			clear(patternCache.entries)
		}
		patternCache.entries[p] = c
	}
	return c
}

func (p pattern) compile(r *Run) compiled {
	start := time.Now()
	read, err := p.read()
	if errors.Is(err, errPatternTooLarge) {
		r.Fail(fmt.Errorf("the pattern %s exceeds the limit on a pattern's size", value.Brief(p.text)))
	}
	c := compiled{steps: read.expansion/2 + read.weight*compileStepsPerWeight}
	if read.weight > lightWeight {
		c.bytes = read.weight * bytesPerWeight
	}
	switch {
	case err != nil:
	case read.weight == 0:
		c.regex = newBacktrackingRegex(read.source)
	default:
		c.regex = newLinearRegex(read.source, read.weight)
	}
	// Folding the case of a wide range takes a time that nothing above foretells.
	if took := time.Since(start); strings.Contains(read.source, "(?i") && took > time.Millisecond/2 {
		r.Step(int(took / stepTime))
	}
	return c
}

// reading is a valid pattern in the matchers' notation.
type reading struct {
	source    string
	weight    int // of Go's matcher for it, or 0 if it needs the other
	expansion int
}

func (p pattern) read() (reading, error) {
	text, flags := p.text, p.flags
	if unknown := strings.Trim(flags, "smixq"); unknown != "" {
		return reading{}, fmt.Errorf("%s is none of the flags i, m, s, x and q", value.Brief(unknown))
	}
	if len(text)+len(flags) > maxPatternBytes {
		return reading{}, errPatternTooLarge
	}
	if strings.Contains(flags, "q") {
		text, flags = regexp.QuoteMeta(text), strings.NewReplacer("q", "", "x", "").Replace(flags)
	}
	if flags != "" {
		text = "(?" + flags + ")" + text
	}
	read, untranslatable := translate(text, p.ends, p.outline)
	if untranslatable != nil {
		// It may be one of the few that only Go accepts, such as [[]. Java does not, so a check reports it.
		if p.outline || errors.Is(untranslatable, errPatternTooLarge) {
			return read, untranslatable
		}
		read.source = text
	}
	tree, err := syntax.Parse(read.source, syntax.Perl)
	switch {
	case err == nil:
		// Each of the matcher's threads has a copy of all groups.
		if read.weight = instructions(tree) * (1 + tree.MaxCap()/8); read.weight > maxWeight {
			return read, errPatternTooLarge
		}
		return read, nil
	case untranslatable != nil:
		return read, untranslatable
	}
	_, err = compileBacktracking(read.source)
	return read, plainly(err)
}

// instructions is about the length of the program that Go makes of a tree.
func instructions(tree *syntax.Regexp) int {
	count := 1
	if tree.Op == syntax.OpLiteral {
		count = len(tree.Rune)
	}
	for _, part := range tree.Sub {
		count += instructions(part)
	}
	if tree.Op == syntax.OpRepeat {
		count *= max(tree.Min, tree.Max, 1)
	}
	return count
}

// plainly drops from a matcher's error the pattern, which is not as its author wrote it.
func plainly(err error) error {
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		return errors.New(invalid.Code.String())
	}
	if invalid, ok := errors.AsType[*syntax2.Error](err); ok {
		return fmt.Errorf(invalid.Code.String(), invalid.Args...)
	}
	return err
}

// CheckPattern says why a pattern cannot be used with these flags, or returns nil.
func CheckPattern(text, flags string) error {
	_, err := pattern{text: text, flags: flags, outline: true}.read()
	return err
}
