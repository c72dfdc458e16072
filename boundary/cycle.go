package boundary

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"github.com/belay-bpmn/belay/expressions"
)

// schedule is a parsed cycle: a repeating interval, or else cron.
type schedule struct {
	count    int
	start    *time.Time
	interval span
	cron     cron.Schedule
}

// The Gregorian calendar repeats its weekdays within 40 years, so a cron
// expression that finds no day in that time has none.
var cronParser = cron.MustNewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
	cron.Descriptor | cron.Extended).WithMaxSearchYears(40)

// lastWeekday matches Spring's spelling of "the last Friday", FRIL or 5L, which
// the cron library spells FRI#L.
var lastWeekday = regexp.MustCompile(`(?i)(\w)L\b`)

func parseCycle(value expressions.Value) (schedule, error) {
	text, _ := value.(string)
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "R") {
		return parseRepeatingInterval(text)
	}
	fields := strings.Fields(text)
	// The library's own additions, "@every 1h" and "TZ=...", are not Spring's.
	if isMacro := len(fields) == 1 && text[0] == '@'; !isMacro && len(fields) != 6 || strings.Contains(text, "=") {
		return schedule{}, notACycle(value)
	}
	last := len(fields) - 1
	for i := range last {
		fields[i] = withoutIdleStep(fields[i], fieldMaximums[i])
	}
	fields[last] = lastWeekday.ReplaceAllString(fields[last], "${1}#L")
	parsed, err := cronParser.Parse(strings.Join(fields, " "))
	if err != nil {
		return schedule{}, fmt.Errorf("%w (%w)", notACycle(value), err)
	}
	return schedule{count: endless, cron: parsed}, nil
}

// fieldMaximums holds the greatest second, minute, hour, day and month.
var fieldMaximums = [...]int{59, 59, 23, 31, 12}

// withoutIdleStep turns 30/30, whose step leads past the field's end, into 30.
// The cron library refuses such a step, and Zeebe does not.
func withoutIdleStep(field string, maximum int) string {
	first, rest, _ := strings.Cut(field, "/")
	start, startErr := strconv.Atoi(first)
	step, stepErr := strconv.Atoi(rest)
	if startErr == nil && stepErr == nil && step <= maximum && start+step > maximum {
		return first
	}
	return field
}

// parseRepeatingInterval reads R[count]/[start/]interval. The start may contain
// slashes of its own, in the name of its zone.
func parseRepeatingInterval(text string) (schedule, error) {
	count, rest, found := strings.Cut(text[1:], "/")
	if !found {
		return schedule{}, notACycle(text)
	}
	c := schedule{count: endless}
	var err error
	if count != "" {
		if c.count, err = strconv.Atoi(count); err != nil || c.count < endless {
			return schedule{}, notACycle(text)
		}
	}
	rest = strings.TrimPrefix(rest, "/") // an empty start is none
	if slash := strings.LastIndexByte(rest, '/'); slash >= 0 {
		start, err := ParseDate(rest[:slash])
		if err != nil {
			return schedule{}, fmt.Errorf("in the start of a cycle: %w", err)
		}
		c.start, rest = &start, rest[slash+1:]
	}
	if c.interval, err = parseSpan(rest); err != nil {
		return schedule{}, fmt.Errorf("in the interval of a cycle: %w", err)
	}
	if min(c.interval.months, c.interval.days, c.interval.millis) < 0 || c.interval == (span{}) && c.count == endless {
		return schedule{}, needsInterval(text)
	}
	return c, nil
}

func notACycle(found expressions.Value) error {
	return fmt.Errorf("expected a cycle such as R3/PT1H, or a cron expression of six fields such as 0 0 9 * * MON, found %s",
		expressions.Describe(found))
}

func needsInterval(found expressions.Value) error {
	return fmt.Errorf("expected a cycle with a positive interval, found %s", expressions.Describe(found))
}
