package temporal

import (
	"fmt"
	"time"
)

// Value is any of this package's five types.
type Value interface {
	// String writes the value as FEEL's string() does.
	String() string
	// ISO writes the value in ISO 8601.
	ISO() string
}

// Date is a day of the calendar.
type Date struct{ midnight time.Time } // in UTC

// NewDate returns the date, if the calendar has it.
func NewDate(year, month, day int) (Date, bool) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	y, m, d := t.Date()
	return Date{t}, y == year && int(m) == month && d == day && inCalendar(t)
}

func dateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date{time.Date(year, month, day, 0, 0, 0, 0, time.UTC)}
}

func inCalendar(t time.Time) bool {
	year := t.Year()
	return -maxYear <= year && year <= maxYear
}

// Midnight returns the start of the day in UTC.
func (d Date) Midnight() time.Time { return d.midnight }

// Start returns the start of the day in a zone, or in none.
func (d Date) Start(zone Zone) DateTime { return d.At(Time{zone: zone}) }

// At returns the given time on this day.
func (d Date) At(t Time) DateTime {
	year, month, day := d.midnight.Date()
	hour, minute, second := t.Clock()
	at := time.Date(year, month, day, hour, minute, second, int(t.sinceMidnight%time.Second), t.zone.orUTC())
	return DateTime{at, t.zone}
}

// EndOfMonth returns the last day of the date's month.
func (d Date) EndOfMonth() Date { return Date{endOfMonth(d.midnight.Year(), d.midnight.Month())} }

func endOfMonth(year int, month time.Month) time.Time {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC)
}

// Add returns the day that holds the moment span after this day's start.
func (d Date) Add(span Duration) (Date, bool) {
	later, ok := d.Start(UTC).Add(span)
	return later.Date(), ok
}

// AddMonths keeps the day of the month, or takes the month's last day.
func (d Date) AddMonths(m Months) (Date, bool) {
	year, month, day := d.midnight.Date()
	last := endOfMonth(year+int(m/12), month+time.Month(m%12))
	return NewDate(last.Year(), int(last.Month()), min(day, last.Day()))
}

// MonthsUntil counts the whole months from d to e.
func (d Date) MonthsUntil(e Date) Months {
	from, to := d.midnight, e.midnight
	months := Months(to.Year()-from.Year())*12 + Months(to.Month()-from.Month())
	switch {
	case months > 0 && to.Day() < from.Day():
		months--
	case months < 0 && to.Day() > from.Day():
		months++
	}
	return months
}

// Cmp orders dates.
func (d Date) Cmp(e Date) int { return d.midnight.Compare(e.midnight) }

func (d Date) String() string {
	year, month, day := d.midnight.Date()
	return fmt.Sprintf("%.4d-%02d-%02d", year, month, day)
}

// ISO is the same as String.
func (d Date) ISO() string { return d.String() }

// Time is a time of day, with or without a zone.
type Time struct {
	sinceMidnight time.Duration
	zone          Zone
	offset        int // seconds ahead of UTC
}

// NewTime returns the time of day, if a clock shows it.
func NewTime(hour, minute int, second Duration, zone Zone) (Time, bool) {
	valid := 0 <= hour && hour < 24 && 0 <= minute && minute < 60 && second == second.Abs() && second.seconds < 60
	seconds := int64(hour*3600+minute*60) + second.seconds
	return Time{time.Duration(seconds*nanosPerSecond + second.nanos), zone, zone.standardOffset()}, valid
}

// Clock returns the hour, the minute and the whole second.
func (t Time) Clock() (hour, minute, second int) { return t.onSomeDay().Clock() }

func (t Time) onSomeDay() time.Time { return time.Time{}.Add(t.sinceMidnight) }

// Zone returns the time's zone.
func (t Time) Zone() Zone { return t.zone }

// Offset returns how far ahead of UTC the time's zone is.
func (t Time) Offset() Duration { return Duration{seconds: int64(t.offset)} }

// Add moves the time round the clock.
func (t Time) Add(span Duration) Time {
	const day = secondsPerDay * time.Second
	shift := time.Duration(span.seconds%secondsPerDay*nanosPerSecond + span.nanos)
	t.sinceMidnight = (t.sinceMidnight + shift + day) % day
	return t
}

// Sub returns t - u. A local time and a zoned one have no difference.
func (t Time) Sub(u Time) (Duration, bool) {
	return newDuration(int64(u.offset-t.offset), int64(t.sinceMidnight-u.sinceMidnight)), t.zone.Exists() == u.zone.Exists()
}

func (t Time) clockText() string { return t.onSomeDay().Format("15:04:05.999999999") }

func (t Time) String() string { return t.clockText() + t.zone.feelSuffix(t.offset) }

// ISO writes a named zone as its offset.
func (t Time) ISO() string { return t.clockText() + t.zone.offsetSuffix(t.offset) }

// Stored writes the time as Camunda puts it in a variable: a named zone keeps
// its name, and a local time leaves out seconds that are zero.
func (t Time) Stored() string {
	if !t.zone.Exists() && t.sinceMidnight%time.Minute == 0 {
		return t.onSomeDay().Format("15:04")
	}
	return t.String()
}

// DateTime is a date and a time, with or without a zone.
type DateTime struct {
	at   time.Time // in UTC if there is no zone
	zone Zone
}

// FromTime returns the moment t at the offset zero.
func FromTime(t time.Time) DateTime { return DateTime{t.UTC(), UTC} }

// Date returns the date part.
func (d DateTime) Date() Date { return dateOf(d.at) }

// Time returns the time part.
func (d DateTime) Time() Time {
	hour, minute, second := d.at.Clock()
	_, offset := d.at.Zone()
	return Time{time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(d.at.Nanosecond()), d.zone, offset}
}

// Zone returns the value's zone.
func (d DateTime) Zone() Zone { return d.zone }

// In returns the same moment in a zone. A local value keeps its clock reading.
func (d DateTime) In(zone Zone) DateTime {
	if d.zone.Exists() {
		return DateTime{d.at.In(zone.orUTC()), zone}
	}
	return d.Date().At(Time{sinceMidnight: d.Time().sinceMidnight, zone: zone})
}

// Add adds elapsed time, so a day is 24 hours even when the clocks change.
func (d DateTime) Add(span Duration) (DateTime, bool) {
	at := time.Unix(d.at.Unix()+span.seconds, int64(d.at.Nanosecond())+span.nanos).In(d.zone.orUTC())
	return DateTime{at, d.zone}, inCalendar(at)
}

// AddMonths moves the date and keeps the clock reading.
func (d DateTime) AddMonths(m Months) (DateTime, bool) {
	date, ok := d.Date().AddMonths(m)
	return date.At(d.Time()), ok
}

// Sub returns d - e. A local value and a zoned one have no difference.
func (d DateTime) Sub(e DateTime) (Duration, bool) {
	return newDuration(d.at.Unix()-e.at.Unix(), int64(d.at.Nanosecond()-e.at.Nanosecond())), d.zone.Exists() == e.zone.Exists()
}

func (d DateTime) String() string { return d.Date().String() + "T" + d.Time().String() }

// ISO writes a named zone as its offset followed by "[Europe/Berlin]".
func (d DateTime) ISO() string {
	text := d.Date().String() + "T" + d.Time().ISO()
	if d.zone.name != "" {
		text += "[" + d.zone.name + "]"
	}
	return text
}
