package builtins

import (
	"strings"
	"time"

	"github.com/belay-bpmn/belay/expressions/internal/temporal"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// About what it costs to read a temporal value from text, and to search the
// zone database for a name that it lacks.
const (
	parseSteps       = 20
	unknownZoneSteps = 1000
)

func init() {
	const (
		noDate     = `is not a date, such as "2020-04-06"`
		noTime     = `is not a time, such as "08:00:00"`
		noDateTime = `is not a date and time, such as "2020-04-06T08:00:00Z"`
	)
	// The parser turns an invalid literal @"…" into a call of "@".
	define1("@(from)", parser(temporal.Parse)).orElse("is not a date, a time or a duration")

	define1("date(from)", parser(temporal.ParseDate)).orElse(noDate)
	define1("date(from)", onDate(func(d value.Date) Value { return d }))
	define3("date(year, month, day)", newDate).orElse("is not in the calendar")

	define1("time(from)", parser(temporal.ParseTime)).orElse(noTime)
	define1("time(from)", timeOf).orElse(noTime)
	define4("time(hour, minute, second, offset?)", newTime).orElse("is not a time of day")

	define1("date and time(from)", parser(temporal.ParseDateTime)).orElse(noDateTime)
	define1("date and time(from)", func(_ *Run, d value.DateTime) Value { return d })
	define1("date and time(from)", func(_ *Run, d value.Date) Value { return d.Start(temporal.Zone{}) })
	define2("date and time(date, time)", func(_ *Run, v Value, t value.Time) Value {
		date, ok := dateOf(v)
		return value.OrNull(date.At(t), ok)
	}).orElse("needs a date")
	define2("date and time(date, timezone)", func(r *Run, d value.DateTime, name string) Value {
		r.Step(parseSteps)
		zone, ok := temporal.ParseZone(name)
		if !ok {
			r.Step(unknownZoneSteps)
		}
		return value.OrNull(d.In(zone), ok)
	}).orElse("names no known time zone")

	define1("duration(from)", parser(temporal.ParseDuration)).orElse(`is not a duration, such as "PT15M", "P2D" or "P1Y2M"`)
	// A decision reads typed input data itself, where a model for Camunda converts a string.
	define1("duration(from)", func(_ *Run, d value.Duration) Value { return d })
	define1("duration(from)", func(_ *Run, m value.Months) Value { return m })
	define2("years and months duration(from, to)", func(_ *Run, from, to Value) Value {
		start, startOK := dateOf(from)
		end, endOK := dateOf(to)
		return value.OrNull(start.MonthsUntil(end), startOK && endOK)
	}).orElse("needs two dates")

	define0("now()", func(r *Run) Value { return temporal.FromTime(r.Now) })
	define0("today()", func(r *Run) Value { return temporal.FromTime(r.Now).Date() })

	defineOnDay("day of week", func(t time.Time) Value { return t.Weekday().String() })
	defineOnDay("day of year", func(t time.Time) Value { return value.Int(t.YearDay()) })
	defineOnDay("month of year", func(t time.Time) Value { return t.Month().String() })
	defineOnDay("week of year", func(t time.Time) Value {
		_, week := t.ISOWeek()
		return value.Int(week)
	})
	define1("last day of month(date)", onDate(func(d value.Date) Value { return d.EndOfMonth() })).orElse("needs a date")
}

func parser[T any](parse func(string) (T, bool)) func(*Run, string) Value {
	return func(r *Run, text string) Value {
		r.Step(parseSteps)
		parsed, ok := parse(text)
		if !ok && strings.ContainsAny(text, "@[") {
			r.Step(unknownZoneSteps)
		}
		return value.OrNull(parsed, ok)
	}
}

func dateOf(v Value) (value.Date, bool) {
	if moment, ok := v.(value.DateTime); ok {
		return moment.Date(), true
	}
	date, ok := v.(value.Date)
	return date, ok
}

// onDate makes a function of a date take a date and time too.
func onDate(f func(value.Date) Value) func(*Run, Value) Value {
	return func(_ *Run, v Value) Value {
		if date, ok := dateOf(v); ok {
			return f(date)
		}
		return nil
	}
}

func defineOnDay(name string, f func(time.Time) Value) {
	define1(name+"(date)", onDate(func(d value.Date) Value { return f(d.Midnight()) })).orElse("needs a date")
}

func newDate(_ *Run, year, month, day Number) Value {
	y, yearOK := whole(year)
	m, monthOK := whole(month)
	d, dayOK := whole(day)
	date, ok := temporal.NewDate(y, m, d)
	return value.OrNull(date, ok && yearOK && monthOK && dayOK)
}

func timeOf(_ *Run, v Value) Value {
	switch v := v.(type) {
	case value.Time:
		return v
	case value.DateTime:
		return v.Time()
	case value.Date:
		return v.Start(temporal.UTC).Time()
	}
	return nil
}

func newTime(_ *Run, hour, minute, second Number, offset Value) Value {
	var zone temporal.Zone
	zoneOK := offset == nil
	if ahead, ok := offset.(value.Duration); ok {
		zone, zoneOK = temporal.FixedZone(ahead)
	}
	h, hourOK := whole(hour)
	m, minuteOK := whole(minute)
	s, secondOK := temporal.DurationOf(second)
	clock, ok := temporal.NewTime(h, m, s, zone)
	return value.OrNull(clock, ok && zoneOK && hourOK && minuteOK && secondOK)
}
