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
// get Go's, which takes linear time for a match.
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

	// Where a matcher's cost cannot be known, its time is converted to steps.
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
	// Each match is linear, but may read far past its end, so all of them need
	// not be. Asking for ever more gives the budget a say in between.
	const firstBatch, generousStepsPerByte = 256, 100
	for batch := firstBatch; ; batch *= 4 {
		start := time.Now()
		found := re.FindAllStringSubmatchIndex(text, min(batch, limit))
		if len(found) < batch || batch >= limit {
			return found
		}
		// Only time far beyond a linear scan counts, so a busy machine fails no
		// ordinary pattern. It pays for the next batch, in advance.
		r.Step(4 * max(0, stepsSince(start)-found[batch-1][1]*generousStepsPerByte))
	}
}

func stepsSince(start time.Time) int { return int(time.Since(start) / stepTime) }

type backtrackingRegex struct{ *regexp2.Regexp }

func (re backtrackingRegex) groups() int { return len(re.GetGroupNumbers()) - 1 }

func (re backtrackingRegex) groupNamed(name string) int { return re.GroupNumberFromName(name) }

func (re backtrackingRegex) find(r *Run, text string, limit int) (found [][]int) {
	paidUntil := time.Now()
	for match, err := re.FindStringMatch(text); ; match, err = re.FindNextMatch(match) {
		if err != nil {
			r.Fail(fmt.Errorf("matching the pattern %s exceeds the limits of time or memory", value.Brief(re.String())))
		}
		r.Step(stepsSince(paidUntil))
		paidUntil = time.Now()
		if match == nil {
			return found
		}
		found = append(found, groupRanges(match))
		if len(found) == limit {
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
