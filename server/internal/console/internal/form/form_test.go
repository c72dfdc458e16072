package form

import (
	"strings"
	"testing"
	"time"
)

const options = `"values":[{"label":"A","value":"a"},{"label":"B","value":"b"}]`

func field(settings string) string { return `{"key":"k","label":"It",` + settings + `}` }

func TestWhatIsTypedGivesAValueOrErrors(t *testing.T) {
	for _, c := range []struct{ settings, typed, want string }{
		{`"type":"textarea"`, "a\r\nb", `{"k":"a\nb"}`},
		{`"type":"textfield","validate":{"pattern":"^(?!000)[\\w-]{5}$"}`, "!!", `It must match the pattern ^(?!000)[\w-]{5}$.`},
		{`"type":"textarea","validate":{"pattern":"^a$","patternErrorMessage":"100% wrong"}`, "a\n", "100% wrong"},
		{`"type":"textfield","validate":{"minLength":3,"validationType":"email"}`, "x", "It must have at least 3 characters. It must be an e-mail address."},
		{`"type":"number"`, "12345678901234567890.10", `{"k":12345678901234567890.10}`},
		{`"type":"number"`, ".5", `{"k":0.5}`},
		{`"type":"number"`, " +007 ", `{"k":7}`},
		{`"type":"number"`, "-", "It must be a number, such as 12 or 0.5."},
		{`"type":"number"`, "NaN", "It must be a number, such as 12 or 0.5."},
		{`"type":"number","validate":{"max":9007199254740992}`, "9007199254740993", "It must be at most 9007199254740992."},
		{`"type":"number","validate":{"min":"=[1]"}`, "1", "It cannot be checked, because its limit is a list of 1 item."},
		{`"type":"radio",` + options, `"c"`, "It no longer offers what was chosen."},
		{`"type":"datetime","subtype":"date","dateLabel":"Day"`, "2030-02-30", "Day must be a date, such as 2030-01-31."},
		{`"type":"datetime","subtype":"date","dateLabel":"Day","disallowPassedDates":true`, "2030-06-30", "Day must not be in the past."},
		{`"type":"datetime","subtype":"date","disallowPassedDates":true`, "2030-07-01", `{"k":"2030-07-01"}`},
		{`"type":"datetime","subtype":"datetime","dateLabel":"Day"`, "2030-07-01", "Day needs both a date and a time."},
		{`"type":"textfield","readonly":true`, "forged", `{"k":""}`},
		{`"type":"textfield","readonly":"=k != \"open\""`, "open", `{"k":""}`},
		{`"type":"textfield","disabled":true`, "forged", `{}`},
		{`"type":"textfield","conditional":{"hide":"=true"},"validate":{"minLength":9}`, "forged", `{}`},
		{`"type":"expression","expression":"=1 + 1","computeOn":"change"`, "3", `{"k":2}`},
		{`"type":"filepicker","accept":"image/*"`, `{"documentId":"d","metadata":{"fileName":"a.exe"}}`, "It takes only image/*, which a.exe is not."},
	} {
		b := showComponents(t, field(c.settings), "")
		b.fields.Set(ValuePrefix+"k", c.typed)
		b.gives(c.want)
	}
}

func TestATimeStepsByItsIntervalAndTakesAnyMinute(t *testing.T) {
	showComponents(t, field(`"type":"datetime","subtype":"time","timeInterval":15`), "").has(`min="00:00" step="900"`).enter("k", "14:07").gives(`{"k":"14:07"}`)
	showComponents(t, field(`"type":"datetime","subtype":"date","timeInterval":15`), "").lacks("step=")
	showComponents(t, field(`"type":"datetime","subtype":"time","timeInterval":null`), "").lacks("step=")
}

func TestAFieldThatNobodyTouchedChangesNothing(t *testing.T) {
	kinds := []string{
		`"type":"textfield"`, `"type":"textarea"`, `"type":"number"`, `"type":"number","serializeToString":true`, `"type":"checkbox"`, `"type":"filepicker"`,
		`"type":"select",` + options, `"type":"radio",` + options, `"type":"checklist",` + options, `"type":"taglist",` + options,
		`"type":"datetime","subtype":"date","disallowPassedDates":true`, `"type":"datetime","subtype":"time"`, `"type":"datetime","subtype":"datetime"`,
		`"type":"dynamiclist","path":"k","components":[{"type":"text"}]`,
	}
	values := []string{
		`4711`, `1.50`, `"4711"`, `"\none\r\ntwo\u0000\t"`, `"14:30+01:00"`, `"2001-02-03"`, `"2001-02-03T04:05:06.789Z[UTC]"`, `"unlisted"`, `""`,
		`null`, `true`, `["x","b","a","a"]`, `[]`, `{"b":1,"a":{"d":1,"c":2}}`, `[{"documentId":"d"},5]`,
	}
	for _, settings := range kinds {
		for _, stored := range values {
			t.Run(settings+stored, func(t *testing.T) {
				b := showComponents(t, field(settings), `{"k":`+stored+`}`).press("refresh").gives(`{}`)
				b.setVariables(`{"k":"changed meanwhile"}`)
				b.gives(`{}`)
			})
		}
	}
}

func TestAFieldChangesOnlyItsOwnMember(t *testing.T) {
	const components = `{"type":"textfield","key":"who.name"},{"type":"dynamiclist","path":"items","components":[{"type":"number","key":"n"}]}`
	const variables = `{"who":{"id":1.0,"name":"Kim"},"items":[{"n":1,"id":"a"},{"n":2,"id":"b"},{"n":"3","id":"c"}]}`
	b := showComponents(t, components, variables).enter("who.name", "Lee")
	b.setVariables(strings.Replace(variables, "1.0", "2.0", 1))
	b.gives(`{"who":{"id":2.0,"name":"Lee"}}`)

	showComponents(t, components, variables).enter("items[1].n", "5").press("remove items 0").press("add items").enter("items[new3].n", "6").
		gives(`{"items":[{"n":5,"id":"b"},{"n":"3","id":"c"},{"n":6}]}`)
	showComponents(t, components, `{"who":"Kim","items":[{"n":1}]}`).press("remove items 0").gives(`{"items":[]}`)
	showComponents(t, components, `{"who":"Kim","items":"none"}`).gives(`{}`)
	showComponents(t, field(`"type":"checklist",`+options), `{"k":["x"]}`).has("x (not in the list)").enter("k", `"b"`, `"x"`).gives(`{"k":["x","b"]}`)
}

func TestTypingOverAValueThatHasChangedIsToldOnce(t *testing.T) {
	b := showComponents(t, field(`"type":"number"`), `{"k":1}`).enter("k", "2")
	b.setVariables(`{"k":3}`)
	b.press("refresh").gives("It was changed by somebody else while you were typing, to 3. Send the form again to keep yours.").gives(`{"k":2}`)

	b = showComponents(t, `{"type":"dynamiclist","label":"It","path":"l","components":[{"type":"number","key":"n"}]}`, `{"l":[{"n":1}]}`).enter("l[0].n", "2")
	b.setVariables(`{"l":[{"n":1,"id":"other"},{"n":1}]}`)
	b.press("refresh").gives("It was changed by somebody else while you were typing. Send the form again to keep yours.").
		gives(`{"l":[{"n":2,"id":"other"},{"n":1}]}`)
}

func TestAHiddenFieldKeepsWhatWasTyped(t *testing.T) {
	b := showComponents(t, `{"type":"checkbox","key":"off"},{"type":"dynamiclist","path":"l","conditional":{"hide":"=off"},"components":[{"type":"textfield","key":"k"}]}`, "")
	b.press("add l").enter("l[new1].k", "kept").enter("off", "true").press("refresh").gives(`{"off":true}`)
	b.enter("off").gives(`{"off":false,"l":[{"k":""},{"k":"kept"}]}`)
	b.press("reset").lacks("kept")
}

func TestTimesShowInThePersonsZone(t *testing.T) {
	showComponents(t, field(`"type":"datetime","subtype":"time"`), `{"k":"14:30+01:00"}`).has(`value="09:30"`)
	showComponents(t, field(`"type":"datetime","subtype":"datetime","timeSerializingFormat":"utc_normalized"`), `{"k":"2031-01-01T02:00:00Z"}`).
		has(`value="2030-12-31"`, `value="21:00"`, "America/New_York").enter("k", "2030-12-31", "22:00").gives(`{"k":"2031-01-01T03:00Z"}`)
}

func TestAVariableNeverBecomesMarkup(t *testing.T) {
	const variables = `{"v":"**b** [l](https://x.example) https://y.example <i>\"'</i></xmp>\n# h","u":"javascript:alert(1)","c":"red;position:fixed}"}`
	for _, view := range []string{
		`"type":"text","text":"{{v}}"`, `"type":"text","text":"=v"`, "\"type\":\"text\",\"text\":\"`{{v}}`\"", `"type":"html","content":"=\"\" + v"`,
		`"type":"html","content":"<p title={{v}}>{{v}}</p><xmp>{{v}}</xmp><{{v}}>"`, `"type":"table","dataSource":"=[{a: v}]","columns":[{"key":"a"}]`,
	} {
		showComponents(t, "{"+view+"}", variables).has("**b** [l](https://x.example) https://y.example &lt;i&gt;").lacks("<i>", "<strong", "<a ", "<h1")
	}
	showComponents(t, `{"type":"text","text":"[go]({{u}})"},{"type":"image","source":"=u"},{"type":"iframe","url":"=u"}`, variables).lacks("javascript")
	showComponents(t, `{"type":"html","content":"<style>p{color:{{c}} }</style><p style='color:{{c}}'>x</p>"}`, variables).lacks("fixed", "<style", " style=")
	showComponents(t, `{"type":"html","content":"<script>x</script><input name=do><p id=work onclick=x>y</p>"}`, "").lacks("<script", "name=\"do", "onclick", `"work"`)
}

func TestOtherSitesAreLinkedUnlessAllowed(t *testing.T) {
	b := showComponents(t, `{"type":"image","source":"https://a.example/1.png"},{"type":"text","text":"![Map](https://a.example/2.png) ![](data:image/png;base64,AAAA)"},
		{"type":"iframe","url":"https://a.example/3"},{"type":"image","source":"https://a.example.org/4.png"}`, "")
	b.lacks(`src="http`).has("Open the image at a.example", "Map (image at a.example)", "Open the page at a.example", `src="data:image/png`)
	b.input.Sites = []string{"https://a.example"}
	b.press("refresh").has(`src="https://a.example/1.png"`, `src="https://a.example/2.png"`, `src="https://a.example/3"`, `href="https://a.example.org/4.png"`)
}

func TestATableSorts(t *testing.T) {
	b := showComponents(t, `{"type":"table","dataSource":"=rows","columnsExpression":"=[{key: \"n\", label: \"N\"}]"}`, `{"rows":[{"n":10},{"n":9}]}`)
	b.press("sort "+b.sheet.top.parts[0].elementID()+" +n").press("refresh").has(`<td>9</td></tr><tr><td>10</td>`, `aria-sort="ascending"`)
}

func TestMistakesInAFormAreNamed(t *testing.T) {
	showComponents(t, field(`"type":"textfield","conditional":{"hide":"=1 +"}`), "").has("the expression 1 &#43; fails", `name="f:k"`)
	showComponents(t, `{"type":"expression","key":"a","expression":"=b + 1"},{"type":"expression","key":"b","expression":"=a + 1"}`, `{"a":1,"b":1}`).has("in a circle")
	for components, want := range map[string]string{
		`{"type":"map","id":"m"}`:    `"m" has the unknown type "map"`,
		`{"type":"number","id":"n"}`: `number "n" has no key`,
		`{"type":"number","key":"a.b"},{"type":"group","path":"a","components":[{"type":"number","key":"b"}]}`: `two of its fields have the key "a.b"`,
	} {
		if _, err := Read([]byte(`{"components":[` + components + `]}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	f := must(Read([]byte(`{"components":[{"type":"dynamiclist","path":"l","defaultRepetitions":1000000000,"components":[{"type":"text"}]}]}`)))
	if _, err := f.Fill(t.Context(), Input{Now: time.Now()}); err == nil || !strings.Contains(err.Error(), "more than 20000 parts") {
		t.Errorf("an endless list gave %v", err)
	}
}
