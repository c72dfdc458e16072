package form

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/belay-bpmn/belay/api"
)

// browser holds a drawn form, and posts what its controls hold.
type browser struct {
	t      *testing.T
	form   *Form
	input  Input
	sheet  *Sheet
	html   string
	root   *html.Node
	fields url.Values
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var newYork = must(time.LoadLocation("America/New_York"))

func show(t *testing.T, f *Form, variables string, now time.Time) *browser {
	b := &browser{t: t, form: f, input: Input{Now: now}}
	b.setVariables(variables)
	b.fill(nil)
	b.draw()
	return b
}

// showComponents shows a form on 1 July 2030, at noon in New York.
func showComponents(t *testing.T, components, variables string) *browser {
	return show(t, must(Read([]byte(`{"components":[`+components+`]}`))), variables, time.Date(2030, 7, 1, 12, 0, 0, 0, newYork))
}

func (b *browser) setVariables(json string) {
	b.input.Variables = must(api.ParseVariables([]byte(json)))
}

func (b *browser) fill(posted url.Values) {
	b.input.Posted = posted
	b.sheet = must(b.form.Fill(b.t.Context(), b.input))
}

func attribute(node *html.Node, name string) (text string, isSet bool) {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func textOf(node *html.Node) string {
	var text strings.Builder
	for each := range node.Descendants() {
		if each.Type == html.TextNode {
			text.WriteString(each.Data)
		}
	}
	return text.String()
}

func (b *browser) draw() {
	b.html, b.fields = string(must(b.sheet.Draw(b.t.Context())).HTML), url.Values{}
	b.root = must(html.Parse(strings.NewReader(b.html)))
	for node := range b.root.Descendants() {
		name, _ := attribute(node, "name")
		kind, _ := attribute(node, "type")
		text, _ := attribute(node, "value")
		_, isChecked := attribute(node, "checked")
		if _, isSelected := attribute(node, "selected"); isSelected {
			name, _ = attribute(node.Parent, "name")
			b.fields.Add(name, text)
		} else if name != "" && node.Data == "textarea" {
			b.fields.Add(name, strings.ReplaceAll(textOf(node), "\n", "\r\n"))
		} else if name != "" && node.Data == "input" && (isChecked || kind != "checkbox" && kind != "radio") {
			b.fields.Add(name, text)
		}
	}
}

func (b *browser) press(edit string) *browser {
	b.fields.Set(editField, edit)
	b.fill(b.fields)
	b.draw()
	return b
}

func (b *browser) enter(name string, texts ...string) *browser {
	b.fields[ValuePrefix+name] = texts
	return b.press("refresh")
}

func (b *browser) submit() (api.Variables, []Error) {
	b.fill(b.fields)
	variables, errors, err := b.sheet.Submit(b.t.Context())
	if err != nil {
		b.t.Fatal(err)
	}
	b.draw()
	return variables, errors
}

// gives submits the form, and expects the JSON of the variables or the texts of the errors.
func (b *browser) gives(want string) *browser {
	b.t.Helper()
	variables, errors := b.submit()
	var texts []string
	for _, e := range errors {
		texts = append(texts, e.Text)
	}
	if got := strings.Join(texts, " "); got == "" && string(variables.JSON()) != want || got != "" && got != want {
		b.t.Errorf("got %s %s\nwant %s", variables.JSON(), got, want)
	}
	return b
}

func (b *browser) has(parts ...string) *browser {
	b.t.Helper()
	for _, part := range parts {
		if !strings.Contains(b.html, part) {
			b.t.Errorf("there is no %s in\n%s", part, b.html)
		}
	}
	return b
}

func (b *browser) lacks(parts ...string) *browser {
	b.t.Helper()
	for _, part := range parts {
		if strings.Contains(b.html, part) {
			b.t.Errorf("there is %s in\n%s", part, b.html)
		}
	}
	return b
}
