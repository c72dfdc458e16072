package builtins

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// regex is a compiled pattern. Camunda's patterns are Java's, which may look
// around and refer back. Only those go to a backtracking matcher; all others
// get Go's, whose cost is known beforehand.
type regex interface {
	// find returns the byte ranges of the groups of up to limit matches.
	find(r *Run, text string, limit int) [][]int
	groups() int
	groupNamed(name string) int
}

const (
	maxCachedPatterns    = 256
	maxCachedPatternSize = 1024
	compileStepsPerByte  = 20

	// A backtracking matcher counts no steps, so its time is converted to them.
	stepTime     = 50 * time.Nanosecond
	matchTimeout = value.DefaultSteps * stepTime
)

var patternCache = struct {
	sync.Mutex
	compiled map[string]regex
}{compiled: map[string]regex{}}

// compileRegex returns nil for an invalid pattern or flag.
func compileRegex(r *Run, pattern string, flags Value) regex {
	letters, ok := optionalText(flags)
	if !ok || strings.Trim(letters, "smixq") != "" {
		return nil
	}
	if strings.Contains(letters, "q") {
		pattern, letters = regexp.QuoteMeta(pattern), strings.ReplaceAll(letters, "q", "")
	}
	if letters != "" {
		pattern = "(?" + letters + ")" + pattern
	}
	if len(pattern) > maxCachedPatternSize {
		r.Step(len(pattern) * compileStepsPerByte)
		return newRegex(pattern)
	}
	// The charge is the same with and without the cache, so that results are too.
	r.Step(2 * len(pattern))
	patternCache.Lock()
	defer patternCache.Unlock()
	re, cached := patternCache.compiled[pattern]
	if !cached {
		if len(patternCache.compiled) == maxCachedPatterns {
			clear(patternCache.compiled)
		}
		pattern = strings.Clone(pattern)
		re = newRegex(pattern)
		patternCache.compiled[pattern] = re
	}
	return re
}

func newRegex(pattern string) regex {
	if re, err := regexp.Compile(pattern); err == nil {
		return linearRegex{re}
	}
	re, err := regexp2.Compile(pattern, regexp2.RE2, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil
	}
	re.MatchTimeout = matchTimeout
	return backtrackingRegex{re}
}

type linearRegex struct{ *regexp.Regexp }

func (re linearRegex) groups() int { return re.NumSubexp() }

func (re linearRegex) groupNamed(name string) int { return re.SubexpIndex(name) }

func (re linearRegex) find(r *Run, text string, limit int) [][]int {
	r.Step(len(text) * (1 + len(re.String())/64) / 2)
	return re.FindAllStringSubmatchIndex(text, limit)
}

type backtrackingRegex struct{ *regexp2.Regexp }

func (re backtrackingRegex) groups() int { return len(re.GetGroupNumbers()) - 1 }

func (re backtrackingRegex) groupNamed(name string) int { return re.GroupNumberFromName(name) }

func (re backtrackingRegex) find(r *Run, text string, limit int) (found [][]int) {
	paidUntil := time.Now()
	for match, err := re.FindStringMatch(text); ; match, err = re.FindNextMatch(match) {
		if err != nil {
			r.Fail(fmt.Errorf("matching the pattern %s exceeds the limits of time or memory", value.Brief(re.String())))
		}
		elapsed := time.Since(paidUntil)
		r.Step(int(elapsed / stepTime))
		paidUntil = paidUntil.Add(elapsed)
		if match == nil {
			return found
		}
		if found = append(found, groupRanges(match)); len(found) == limit {
			return found
		}
	}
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
