package builtins

import (
	"fmt"
	"io"
	"regexp"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

const (
	// stepTime converts time to steps, where a matcher's cost cannot be foretold.
	stepTime = 50 * time.Nanosecond
	// Up to lightWeight a pattern pays for each character as if it were the worst.
	// A heavier one is seldom near its worst, and pays for its time.
	lightWeight   = 64
	weightPerStep = 16
	// shortText is the longest that is matched in one go, which is faster.
	shortText = 1024
)

// The backtracking matcher notices a timeout within two of these periods. Its
// default of 100 ms is longer than a small budget.
func init() { regexp2.SetTimeoutCheckPeriod(5 * time.Millisecond) }

// stopwatch pays for time as it passes.
type stopwatch struct{ paidUntil time.Time }

func (w *stopwatch) pay(r *Run) {
	now := time.Now()
	r.Step(int(now.Sub(w.paidUntil) / stepTime))
	w.paidUntil = now
}

// linearRegex is linear in the text for one match, but also in its weight, and
// each match may read far past its end. So it pays for characters as it reads.
type linearRegex struct {
	*regexp.Regexp
	weight int
	// resumed passes one character first. Go cannot begin in the middle of a text,
	// and anchors need to see what came before.
	resumed *regexp.Regexp
}

func newLinearRegex(source string, weight int) regex {
	re, err := regexp.Compile(source)
	resumed, resumedErr := regexp.Compile(`(?s:.)(` + source + `)`)
	if err != nil || resumedErr != nil {
		return nil
	}
	return linearRegex{re, weight, resumed}
}

func (re linearRegex) groups() int { return re.NumSubexp() }

func (re linearRegex) groupNamed(name string) int { return re.SubexpIndex(name) }

func (re linearRegex) find(r *Run, text string, limit int) (found [][]int) {
	const stepsPerMatch = 6
	m := &meter{run: r, steps: 1 + re.weight/weightPerStep}
	switch literal, isLiteral := re.LiteralPrefix(); {
	case isLiteral && literal != "" && re.weight <= lightWeight:
		r.Scan(4 * len(text))
		found = re.FindAllStringSubmatchIndex(text, min(limit, int(r.StepsLeft()/stepsPerMatch)+1))
		r.Step(len(found) * stepsPerMatch)
		return found
	case re.weight > lightWeight:
		m.steps, m.timedEvery, m.paidUntil = 1, 1+maxWeight/4/re.weight, time.Now()
	case limit == 1 && len(text) <= shortText:
		r.Step(len(text) * m.steps)
		return re.FindAllStringSubmatchIndex(text, 1)
	}
	for from := 0; from <= len(text) && len(found) < limit; {
		r.Step(stepsPerMatch)
		match := re.findFrom(m, text, from)
		if match == nil {
			break
		}
		found, from = append(found, match), match[1]
		if match[0] == match[1] {
			_, size := utf8.DecodeRuneInString(text[from:])
			from += max(size, 1)
		}
	}
	if m.timedEvery > 0 {
		m.pay(r)
	}
	return found
}

func (re linearRegex) findFrom(m *meter, text string, from int) []int {
	if from == 0 {
		m.rest = text
		return re.FindReaderSubmatchIndex(m)
	}
	_, size := utf8.DecodeLastRuneInString(text[:from])
	m.rest = text[from-size:]
	match := re.resumed.FindReaderSubmatchIndex(m)
	if match == nil {
		return nil
	}
	for i, offset := range match {
		if offset >= 0 {
			match[i] += from - size
		}
	}
	return match[2:]
}

// meter feeds a text to a matcher, and ends the match when the budget is spent.
type meter struct {
	stopwatch
	run        *Run
	rest       string
	steps      int // for each character
	timedEvery int // so many characters; 0 if time is not paid for
	read       int
}

func (m *meter) ReadRune() (c rune, size int, err error) {
	if m.rest == "" {
		return 0, 0, io.EOF
	}
	m.run.Step(m.steps)
	if m.read++; m.timedEvery > 0 && m.read%m.timedEvery == 0 {
		m.pay(m.run)
	}
	c, size = utf8.DecodeRuneInString(m.rest)
	m.rest = m.rest[size:]
	return c, size, nil
}

// backtrackingRegex can be stopped only by a timeout, which belongs to the
// matcher. So each match borrows a matcher of its own.
type backtrackingRegex struct {
	*regexp2.Regexp
	spare *sync.Pool
}

func compileBacktracking(source string) (*regexp2.Regexp, error) {
	return regexp2.Compile(source, regexp2.RE2, regexp2.OptionMaintainCaptureOrder())
}

func newBacktrackingRegex(source string) regex {
	spare := &sync.Pool{New: func() any {
		re, _ := compileBacktracking(source) // it has compiled before
		return re
	}}
	return backtrackingRegex{spare.Get().(*regexp2.Regexp), spare}
}

func (re backtrackingRegex) groups() int { return len(re.GetGroupNumbers()) - 1 }

func (re backtrackingRegex) groupNamed(name string) int { return re.GroupNumberFromName(name) }

func (re backtrackingRegex) find(r *Run, text string, limit int) (found [][]int) {
	const longest = int64(time.Hour / stepTime)
	r.Scan(4 * len(text)) // it reads the text into runes
	matcher, watch := re.spare.Get().(*regexp2.Regexp), stopwatch{time.Now()}
	defer re.spare.Put(matcher)
	var match *regexp2.Match
	for len(found) < limit {
		var err error
		matcher.MatchTimeout = time.Duration(min(r.StepsLeft(), longest)+1) * stepTime
		if match == nil {
			match, err = matcher.FindStringMatch(text)
		} else {
			match, err = matcher.FindNextMatch(match)
		}
		watch.pay(r) // after a timeout, this ends the run
		if err != nil {
			r.Fail(fmt.Errorf("matching a pattern against %d bytes exceeds the limit on backtracking", len(text)))
		}
		if match == nil {
			break
		}
		found = append(found, groupRanges(match))
	}
	return found
}

func groupRanges(match *regexp2.Match) (ranges []int) {
	for _, group := range match.Groups() {
		start, length := -1, 0
		if len(group.Captures) > 0 {
			start, length = group.ByteRange()
		}
		ranges = append(ranges, start, start+length)
	}
	return ranges
}
