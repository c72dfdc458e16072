package value

// Property returns v.name, and whether v has it. The property of a list is the
// list of its items' properties.
func Property(r *Run, v Value, name string) (Value, bool) {
	var property Value
	switch v := v.(type) {
	case *Context:
		return v.Get(name)
	case []Value:
		return project(r, v, name), true
	case Date:
		property = dateProperty(v, name)
	case Time:
		property = timeProperty(v, name)
	case DateTime:
		if property = dateProperty(v.Date(), name); property == nil {
			property = timeProperty(v.Time(), name)
		}
	case Duration:
		property = durationProperty(v, name)
	case Months:
		property = monthsProperty(v, name)
	case *Range:
		property = rangeProperty(v, name)
	}
	return property, property != nil
}

func project(r *Run, list []Value, name string) []Value {
	r.Descend()
	defer r.Ascend()
	r.Step(len(list))
	r.Allocate(len(list) * ItemBytes)
	properties := make([]Value, len(list))
	for i, item := range list {
		properties[i], _ = Property(r, item, name)
	}
	return properties
}

func dateProperty(d Date, name string) Value {
	switch t := d.Midnight(); name {
	case "year":
		return Int(t.Year())
	case "month":
		return Int(t.Month())
	case "day":
		return Int(t.Day())
	case "weekday":
		return Int((t.Weekday()+6)%7 + 1) // Monday is 1
	}
	return nil
}

func timeProperty(t Time, name string) Value {
	switch hour, minute, second := t.Clock(); name {
	case "hour":
		return Int(hour)
	case "minute":
		return Int(minute)
	case "second":
		return Int(second)
	case "time offset":
		return OrNull(t.Offset(), t.Zone().Exists())
	case "timezone":
		return OrNull(t.Zone().Name(), t.Zone().Name() != "")
	}
	return nil
}

func durationProperty(d Duration, name string) Value {
	switch days, hours, minutes, seconds := d.Parts(); name {
	case "days":
		return Int(days)
	case "hours":
		return Int(hours)
	case "minutes":
		return Int(minutes)
	case "seconds":
		return Int(seconds)
	}
	return nil
}

func monthsProperty(m Months, name string) Value {
	switch name {
	case "years":
		return Int(m / 12)
	case "months":
		return Int(m % 12)
	}
	return nil
}

func rangeProperty(g *Range, name string) Value {
	switch name {
	case "start":
		return OrNull(g.Start, g.Operator != "<" && g.Operator != "<=")
	case "end":
		return OrNull(g.End, g.Operator != ">" && g.Operator != ">=")
	case "start included":
		return g.StartIncluded
	case "end included":
		return g.EndIncluded
	}
	return nil
}

// Offset converts a position, which counts from 1 or back from -1, to an index
// in a sequence of the given length. It reports whether the sequence has it.
func Offset(position Number, length int) (int, bool) {
	n, ok := position.Truncate().Int64()
	if n < 0 {
		n += int64(length) + 1
	}
	return int(n - 1), ok && 1 <= n && n <= int64(length)
}
