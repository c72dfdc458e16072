package boundary

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
)

const stamp = "2006-01-02 15:04:05.999"

// at reads a time in UTC.
func at(t testing.TB, text string) int64 {
	t.Helper()
	parsed, err := time.Parse(stamp, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.UnixMilli()
}

func show(millis int64) string { return time.UnixMilli(millis).UTC().Format(stamp) }

// valueOf reads text as a diagram means it: FEEL after an =.
func valueOf(t testing.TB, text string) expressions.Value {
	t.Helper()
	source, isFEEL := strings.CutPrefix(text, "=")
	if !isFEEL {
		return text
	}
	e, err := expressions.Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	v, err := e.Evaluate(expressions.Env{})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestFirings(t *testing.T) {
	const date, duration, cycle = bpmn.TimerDate, bpmn.TimerDuration, bpmn.TimerCycle
	const now = "2026-01-31 08:10:00"
	for _, c := range []struct {
		timer bpmn.TimerType
		value string
		// want holds the first three firings, each on time, with "end" after the last.
		want string
	}{
		{duration, "PT15M", "2026-01-31 08:25:00, end"},
		{duration, " p1dt1h1m1,5s ", "2026-02-01 09:11:01.5, end"},
		{duration, "P1M", "2026-02-28 08:10:00, end"},
		{duration, "P1Y2W", "2027-02-14 08:10:00, end"},
		{duration, "P500Y", "2526-01-31 08:10:00, end"},
		{duration, "PT0.0001S", "2026-01-31 08:10:00.001, end"},
		{duration, "-PT1H", now + ", end"},
		{duration, "PT1H-30M", "2026-01-31 08:40:00, end"},
		{duration, `=duration("PT90S")`, "2026-01-31 08:11:30, end"},
		{duration, `=duration("P1Y")`, "2027-01-31 08:10:00, end"},
		{date, "2026-03-01T09:00:00Z", "2026-03-01 09:00:00, end"},
		{date, "2026-03-01T09:00+02:00", "2026-03-01 07:00:00, end"},
		{date, "2026-03-01T09:00:00+01:00[Europe/Berlin]", "2026-03-01 08:00:00, end"},
		{date, "2026-03-01T09:00:00Z[UTC]", "2026-03-01 09:00:00, end"},
		{date, "2026-03-01t09:00:00z", "2026-03-01 09:00:00, end"},
		{date, "2026-03-01T09:00:00+02", "2026-03-01 07:00:00, end"},
		{date, "2026-03-01T09:00:00+02:00[GMT+02:00]", "2026-03-01 07:00:00, end"},
		{date, "2026-03-01T09:00:00[UTC-03:30]", "2026-03-01 12:30:00, end"},
		{date, "2020-01-01T00:00:00.0001Z", "2020-01-01 00:00:00.001, end"},
		{date, `=date and time("2026-07-01T09:00:00@Europe/Berlin")`, "2026-07-01 07:00:00, end"},
		{date, `=date and time("2026-07-01T09:00:00")`, "2026-07-01 09:00:00, end"},
		{cycle, "R0/PT1H", "end"},
		{cycle, "R1/PT0S", now + ", end"},
		{cycle, "R2/PT1H", "2026-01-31 09:10:00, 2026-01-31 10:10:00, end"},
		{cycle, "R2//PT1H", "2026-01-31 09:10:00, 2026-01-31 10:10:00, end"},
		{cycle, `=cycle(2, duration("PT1H"))`, "2026-01-31 09:10:00, 2026-01-31 10:10:00, end"},
		{cycle, `=cycle(duration("P1Y"))`, "2027-01-31 08:10:00, 2028-01-31 08:10:00, 2029-01-31 08:10:00"},
		{cycle, "R/P1M", "2026-02-28 08:10:00, 2026-03-31 08:10:00, 2026-04-30 08:10:00"},
		{cycle, "R2/2026-02-01T00:00:00Z/P1D", "2026-02-01 00:00:00, 2026-02-02 00:00:00, end"},
		{cycle, "R1/2026-01-31T08:10:00Z/P1D", now + ", end"},
		{cycle, "R/2020-01-01T00:00:00Z/PT15M", "2026-01-31 08:15:00, 2026-01-31 08:30:00, 2026-01-31 08:45:00"},
		{cycle, "R/2026-03-28T09:00:00+01:00[Europe/Berlin]/P1D", "2026-03-28 08:00:00, 2026-03-29 07:00:00, 2026-03-30 07:00:00"},
		{cycle, "R/2026-03-28T09:00:00+01:00[Europe/Berlin]/PT24H", "2026-03-28 08:00:00, 2026-03-29 08:00:00, 2026-03-30 08:00:00"},
		// 02:30 does not exist in New York on 8 March.
		{cycle, "R/2026-03-07T02:30:00-05:00[America/New_York]/P1D", "2026-03-07 07:30:00, 2026-03-08 07:30:00, 2026-03-09 06:30:00"},
		{cycle, "0 0 9 * * MON-FRI", "2026-02-02 09:00:00, 2026-02-03 09:00:00, 2026-02-04 09:00:00"},
		{cycle, "0 0 0 13 * FRI", "2026-02-13 00:00:00, 2026-03-13 00:00:00, 2026-11-13 00:00:00"},
		{cycle, "0 0 0 L * ?", "2026-02-28 00:00:00, 2026-03-31 00:00:00, 2026-04-30 00:00:00"},
		{cycle, "0 0 0 ? * 5L", "2026-02-27 00:00:00, 2026-03-27 00:00:00, 2026-04-24 00:00:00"},
		{cycle, "0 0 0 ? * MON#1", "2026-02-02 00:00:00, 2026-03-02 00:00:00, 2026-04-06 00:00:00"},
		{cycle, "0 0 0 1W JUL *", "2026-07-01 00:00:00, 2027-07-01 00:00:00, 2028-07-03 00:00:00"},
		{cycle, "0 0 0 * * 7", "2026-02-01 00:00:00, 2026-02-08 00:00:00, 2026-02-15 00:00:00"},
		{cycle, "0 0 0 L-3 * *", "2026-02-25 00:00:00, 2026-03-28 00:00:00, 2026-04-27 00:00:00"},
		{cycle, "0 0 0 LW * *", "2026-02-27 00:00:00, 2026-03-31 00:00:00, 2026-04-30 00:00:00"},
		{cycle, "0 0 0 * * SAT-SUN", "2026-02-01 00:00:00, 2026-02-07 00:00:00, 2026-02-08 00:00:00"},
		{cycle, "0 0 0 * * 6-7", "2026-02-01 00:00:00, 2026-02-07 00:00:00, 2026-02-08 00:00:00"},
		{cycle, "0 0 0 * * sun-mon", "2026-02-01 00:00:00, 2026-02-02 00:00:00, 2026-02-08 00:00:00"},
		{cycle, "0 0 0 * * FRIL", "2026-02-27 00:00:00, 2026-03-27 00:00:00, 2026-04-24 00:00:00"},
		{cycle, "0 5/20 8-9 * * *", "2026-01-31 08:25:00, 2026-01-31 08:45:00, 2026-01-31 09:05:00"},
		{cycle, "10-11 * * * * *", "2026-01-31 08:10:10, 2026-01-31 08:10:11, 2026-01-31 08:11:10"},
		{cycle, "0 0 0 1,L * *", "2026-02-01 00:00:00, 2026-02-28 00:00:00, 2026-03-01 00:00:00"},
		{cycle, "0 30/30 12/12 * * *", "2026-01-31 12:30:00, 2026-02-01 12:30:00, 2026-02-02 12:30:00"},
		{cycle, "@midnight", "2026-02-01 00:00:00, 2026-02-02 00:00:00, 2026-02-03 00:00:00"},
		{cycle, "@hourly", "2026-01-31 09:00:00, 2026-01-31 10:00:00, 2026-01-31 11:00:00"},
		{cycle, "0 0 0 30 2 *", "end"},
	} {
		value := valueOf(t, c.value)
		var got []string
		f, ok, err := FirstFiring(c.timer, value, at(t, now))
		for ; ok && len(got) < 3; f, ok, err = NextFiring(value, f, f.Due) {
			got = append(got, show(f.Due))
		}
		if len(got) < 3 {
			got = append(got, "end")
		}
		if text := strings.Join(got, ", "); err != nil || text != c.want {
			t.Errorf("%s: got %s (%v), want %s", c.value, text, err, c.want)
		}
	}
}

func TestBadTimers(t *testing.T) {
	for timer, cases := range map[bpmn.TimerType]map[string]string{
		bpmn.TimerDuration: {
			"": "ISO 8601 duration", "P": "ISO 8601 duration", "P1DT": "ISO 8601 duration", "P1H": "P1H", "PT1.5H": "PT1.5H",
			"=5": "found", "=null": "null", "P99999999999999999999D": "10,000 years", "P10001Y": "10,000 years",
		},
		bpmn.TimerDate: {
			"2026-03-01": "date and time", "2026-03-01T09:00:00": "Z or an offset", "2026-02-30T09:00:00Z": "2026-02-30",
			"2026-03-01T09:00:00Z[Mars/Base]": "time zone", "2026-03-01T09:00:00Z[Local]": "time zone", `=duration("P1D")`: "date and time",
		},
		bpmn.TimerCycle: {
			"": "a cycle", "R": "a cycle", "PT1H": "a cycle", "Rx/PT1H": "a cycle", "R-2/PT1H": "a cycle", "R3/": "interval", "R3/soon/PT1H": "start",
			"R/PT0S": "positive interval", "R3/-PT1H": "positive interval", "0 9 * * *": "six fields", "61 * * * * *": "61",
			"@every 1h": "a cycle", "TZ=UTC * * * * *": "a cycle", `=duration("P1D")`: "a cycle",
		},
	} {
		for value, want := range cases {
			if _, ok, err := FirstFiring(timer, valueOf(t, value), 0); ok || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s %q: got %v, want an error with %q", timer, value, err, want)
			}
		}
	}
}

func TestNextFiring(t *testing.T) {
	previous := Firing{Due: at(t, "2026-01-01 01:00:00"), Anchor: at(t, "2026-01-01 00:00:00"), Left: 2}
	for _, c := range []struct{ name, cycle, now, want string }{
		{"a late firing keeps the rhythm", "R3/PT1H", "2026-01-01 01:20:00", "2026-01-01 02:00:00"},
		{"missed firings collapse", "R3/PT1H", "2026-01-01 04:00:00", "2026-01-01 05:00:00"},
		{"however many there are", "R3/PT0.001S", "9000-01-01 00:00:00", "9000-01-01 00:00:00.001"},
		{"the clock went back", "R3/PT1H", "2025-01-01 00:00:00", "2026-01-01 02:00:00"},
		{"a new count is ignored", "R99/PT1H", "2026-01-01 01:00:00", "2026-01-01 02:00:00"},
		{"so is a new start", "R3/2030-01-01T00:00:00Z/PT1H", "2026-01-01 01:00:00", "2026-01-01 02:00:00"},
		{"a new interval counts from the last due time", "R3/PT25M", "2026-01-01 01:01:00", "2026-01-01 01:25:00"},
		{"a longer one too", "R3/P1D", "2026-01-01 01:01:00", "2026-01-02 01:00:00"},
		{"cron collapses too", "0 30 * * * *", "2026-01-01 07:00:00", "2026-01-01 07:30:00"},
	} {
		f, ok, err := NextFiring(c.cycle, previous, at(t, c.now))
		if err != nil || !ok || show(f.Due) != c.want || f.Left != 1 {
			t.Errorf("%s: got %s with %d left (%v, %v), want %s with 1", c.name, show(f.Due), f.Left, ok, err, c.want)
		}
	}
	previous.Left = endless
	for _, cycle := range []expressions.Value{nil, "R1/PT0S"} {
		if _, _, err := NextFiring(cycle, previous, previous.Due); err == nil {
			t.Errorf("an endless cycle that became %v gave no error", cycle)
		}
	}
}

// FuzzTimer checks that no value panics or hangs, and that a cycle never fires
// in the past and, if endless, always moves forward.
func FuzzTimer(f *testing.F) {
	for _, seed := range []string{
		"P1Y2M3W4DT5H6M7.8S", "2026-03-01T09:00:00+01:00[Europe/Berlin]", "R3/PT1H", "R/0001-01-31T02:30:00Z[America/New_York]/P1MT1S",
		"0 */5 9-17 L-2 JAN,JUL MON#2", "@daily",
	} {
		f.Add(seed, uint32(1_800_000_000), uint32(86_400))
	}
	f.Fuzz(func(t *testing.T, value string, seconds, lateness uint32) {
		now := int64(seconds) * 1000
		if first, _, err := FirstFiring(bpmn.TimerDuration, value, now); err == nil && first.Due < now {
			t.Errorf("a duration is due in the past: %+v", first)
		}
		if _, ok, err := FirstFiring(bpmn.TimerDate, value, now); ok == (err != nil) {
			t.Errorf("a date gave %v and %v", ok, err)
		}
		first, ok, _ := FirstFiring(bpmn.TimerCycle, value, now)
		if !ok {
			return
		}
		fired := first.Due + int64(lateness)*1000
		next, ok, err := NextFiring(value, first, fired)
		if err != nil || first.Due < now || ok && (next.Due < fired || next.Left == endless && next.Due == fired) {
			t.Errorf("at %d: first %+v, next %+v, error %v", now, first, next, err)
		}
	})
}

func TestTimersInTheManual(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "docs", "bpmn.md"))
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| (date|duration|cycle) \\| `(.+?)` \\|.*\\| (.+) \\|\r?$").FindAllStringSubmatch(string(page), -1)
	if len(rows) == 0 {
		t.Fatal("found no examples")
	}
	for _, row := range rows {
		if f, _, err := FirstFiring(bpmn.TimerType(row[1]), row[2], at(t, "2026-01-31 08:10:00")); err != nil || show(f.Due) != row[3] {
			t.Errorf("%s: got %s (%v), the manual says %s", row[2], show(f.Due), err, row[3])
		}
	}
}
