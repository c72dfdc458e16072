package form

import (
	"strings"
	"testing"
)

func TestFieldsGiveValuesOrReasons(t *testing.T) {
	const options = `"values":[{"label":"A","value":"a"},{"label":"B","value":"b"}]`
	for _, c := range []struct{ field, entered, want string }{
		{`"type":"textarea"`, "a\r\nb", `"a\nb"`},
		{`"type":"textfield","validate":{"required":true}`, "", "is required"},
		{`"type":"textfield","validate":{"maxLength":2}`, "abc", "at most 2"},
		{`"type":"textfield","validate":{"pattern":"^[0-9]+$"}`, "x", "must match"},
		{`"type":"textfield","validate":{"validationType":"email"}`, "x", "email address"},
		{`"type":"number"`, "12345678901234567890.10", "12345678901234567890.10"},
		{`"type":"number"`, "NaN", "must be a number"},
		{`"type":"number"`, "", "null"},
		{`"type":"number","serializeToString":true`, "7", `"7"`},
		{`"type":"checkbox"`, "", "false"},
		{`"type":"radio",` + options, "c", `no option "c"`},
		{`"type":"checklist",` + options, "b", `["b"]`},
		{`"type":"datetime","subtype":"date"`, "2030-02-30", "must be a date"},
		{`"type":"select","valuesKey":"v"`, "", "not a fixed list"},
		{`"type":"number","validate":{"min":"=x"}`, "", "an expression decides"},
		{`"type":"textfield","conditional":{"hide":"=x"}`, "", "whether it shows"},
		{`"type":"dynamiclist"`, "", "no control"},
	} {
		fields, err := Read([]byte(`{"components":[{"type":"group","components":[{"key":"k",` + c.field + `}]}]}`))
		if err != nil {
			t.Fatal(err)
		}
		field := fields[1]
		got := field.Why
		if field.Entered = []string{c.entered}; field.HasValue() {
			value, err := field.Value()
			if got = string(value); err != nil {
				got = err.Error()
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %q: got %s, want %s", c.field, c.entered, got, c.want)
		}
	}
}
