package bpmn_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
)

func TestReportsAllProblemsInOrder(t *testing.T) {
	f, problems := read(around(`
		<serviceTask id="a" name="Pay&#10;now"/>
		<task id="b">
			{<z:ioMapping><z:output source="x" target="y"/></z:ioMapping>}
		</task>`))
	expect(t, `order.bpmn:3: error: service task "Pay now" (a): has no job type; set the type that its worker asks for (zeebe:taskDefinition)
order.bpmn:4: warning: task (b): cannot be reached from any start event; connect it or remove it
order.bpmn:5: error: task (b): has the output source "x", which is not FEEL; write it as a FEEL expression that starts with =`, problems)
	expect(t, "true 2 1 5", problems.HasErrors(), len(problems.Errors()), len(problems.Warnings()), len(f.Processes[0].Nodes))
}

func TestSyntaxErrorHasItsPosition(t *testing.T) {
	_, problems := read(a("scriptTask", `{<z:script expression="=1 +&#10;  * 2" resultVariable="r"/>}`))
	if text := problems.String(); !strings.Contains(text, "line 2, column 3") {
		t.Errorf("no position in: %s", text)
	}
}

func TestProblemCannotSteerATerminal(t *testing.T) {
	p := bpmn.Problem{File: "a\x1b[2J.bpmn", ElementID: "x\ny", Message: "bad\u009b\u202e\u2028 Größe"}
	expect(t, `a\x1b[2J.bpmn: error: (x\ny): bad\u009b\u202e\u2028 Größe`, p)
}

func TestSameResultHoweverSaved(t *testing.T) {
	clean := string(file(around("\n" + `<serviceTask id="a" name="Größe"/>`)))
	declared := func(name string) string { return `<?xml version="1.0" encoding="` + name + `"?>` + clean }
	encode := func(e encoding.Encoding, text string) string {
		encoded, err := e.NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	prefixed := strings.NewReplacer("xmlns=", "xmlns:b=", "xmlns:z", "xmlns:bpmn", "<z:", "<bpmn:", "</", "</b:", "<", "<b:").Replace(clean)
	_, want := bpmn.Read("f", []byte(clean))
	for name, text := range map[string]string{
		"UTF-8 with BOM":            "\ufeff" + declared("UTF-8"),
		"BOM against declaration":   "\ufeff" + declared("ISO-8859-1"),
		"UTF-16LE":                  encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), declared("UTF-16")),
		"UTF-16BE declared UTF-8":   encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), declared("UTF-8")),
		"UTF-8 declared UTF-16":     declared("utf-16"),
		"Latin-1":                   encode(charmap.ISO8859_1, declared("ISO-8859-1")),
		"CRLF":                      strings.ReplaceAll(clean, "\n", "\r\n"),
		"other prefixes":            prefixed,
		"comment and CDATA in text": strings.Replace(clean, "<endEvent", "<!-- <task/> --><![CDATA[<task/>]]><endEvent", 1),
	} {
		t.Run(name, func(t *testing.T) {
			_, got := bpmn.Read("f", []byte(text))
			expect(t, want.String(), got)
		})
	}
	expect(t, "1 3 Größe", len(want), want[0].Line, want[0].ElementName)
}

func TestUnreadableFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                      "f: error: cannot be read as XML: expected one root element, found 0",
		`{"json": true}`:        "expected one root element",
		definitions + "\n<a>\n": "f:3: error: cannot be read as XML: unexpected EOF",
		definitions + "\n</a>":  "f:2: error: cannot be read as XML: element <definitions> closed by </a>",
		`<definitions/>`:        "f:1: error: is not BPMN 2.0",
		`<?xml version="1.0" encoding="nope"?><a/>`:                `"nope"`,
		`<!DOCTYPE a [<!ENTITY x SYSTEM "secret.txt">]><a>&x;</a>`: "invalid character entity &x;",
		strings.Repeat("<a>", 257) + strings.Repeat("</a>", 257):   "deeper than the limit of 256",
		strings.Repeat("<a>", 256) + strings.Repeat("</a>", 256):   "is not BPMN 2.0",
	} {
		if f, problems := bpmn.Read("f", []byte(text)); f != nil || !strings.Contains(problems.Errors().String(), want) {
			t.Errorf("%.40q: want no file and %q, got %s", text, want, problems)
		}
	}
}

func TestPools(t *testing.T) {
	pool := func(id, executable, body string) string {
		return element("process", id, `isExecutable="`+executable+`"`, body)
	}
	simple := func(id string) string { return element("startEvent", id, "", "") }
	drawn := pool("drawn", "false", `<complexGateway id="s1"/>`)

	f, problems := bpmn.Read("f", []byte(definitions+drawn+pool("one", "true", simple("s1"))+pool("two", "1", simple("s2"))+`</definitions>`))
	expect(t, "false 2 one two", problems.HasErrors(), len(f.Processes), f.Processes[0].ID, f.Processes[1].ID)

	for content, want := range map[string]string{drawn: "process (drawn): is not executable", "": "contains no process"} {
		_, problems := bpmn.Read("f", []byte(definitions+content+`</definitions>`))
		if !strings.Contains(problems.Errors().String(), want) {
			t.Errorf("want %q, got %s", want, problems)
		}
	}
}

func TestLocate(t *testing.T) {
	problems := bpmn.Locate("f", file(around("\n"+`<task id="a" name="Pay"/>`)), []bpmn.Finding{
		{ElementID: "a", Message: "is wrong"}, {ElementID: "p", Warning: true, Message: "is odd"}, {ElementID: "gone", Message: "is lost"},
	})
	expect(t, "f: error: (gone): is lost\nf:2: warning: process (p): is odd\n"+`f:3: error: task "Pay" (a): is wrong`, problems)
}

// FuzzRead checks that no input makes Read panic, and that what it accepts is whole.
func FuzzRead(f *testing.F) {
	f.Add(file(a("serviceTask", job+properties("belay.onFailure.abort=throw")) + on("b", "", late) + undoneBy("h") + `<task id="h"/>`))
	f.Add(file(a("transaction", inside+when("w", "", compensate)) + on("b", "", cancel) + when("v", `isInterrupting="false"`, hourly)))
	f.Add([]byte(definitions + `<z:property name="belay.x"/></definitions>`))
	f.Fuzz(func(t *testing.T, data []byte) {
		f, problems := bpmn.Read("f", data, boundary.Check)
		if !problems.HasErrors() {
			checkWhole(t, f)
		}
	})
}

// checkWhole checks what the interpreter relies on in an accepted file.
func checkWhole(t *testing.T, f *bpmn.File) {
	t.Helper()
	for _, p := range f.Processes {
		for id, n := range p.Nodes {
			for lack, lacks := range map[string]bool{
				"id":          id == "" || n.ID != id,
				"policy":      n.Policy == nil,
				"scope":       (n.Parent == nil) != (n == p.Root),
				"start":       n.Kind.IsScope() && n.Start == nil && n != p.Root && n.Kind != bpmn.AdHocSubprocess,
				"activity":    n.Kind == bpmn.BoundaryEvent && n.AttachedTo == nil,
				"job type":    n.Job != nil && n.Job.Type == nil,
				"timer":       n.Event.Type == bpmn.TimerEvent && n.Event.Timer == nil,
				"name":        (n.Event.Type == bpmn.SignalEvent || n.Event.Type == bpmn.MessageEvent && n.Job == nil) && n.Event.Name == nil,
				"link target": n.Event.Type == bpmn.LinkEvent && n.Kind == bpmn.ThrowEvent && n.Event.Target == nil,
			} {
				if lacks {
					t.Errorf("%s: %q was accepted without its %s", f.Name, id, lack)
				}
			}
		}
	}
}

// BenchmarkRead shows whether the time for one element stays level as diagrams grow.
func BenchmarkRead(b *testing.B) {
	for _, shape := range []struct{ name, content string }{{"valid", job}, {"faulty", ""}} {
		for _, size := range []int{500, 5000} {
			var body strings.Builder
			fmt.Fprintf(&body, `%s<startEvent id="t0"/><endEvent id="e"/> t%d->e `, properties("belay.onFailure.abort=throw"), size)
			for i := 1; i <= size; i++ {
				fmt.Fprintf(&body, "\n<serviceTask id=\"t%d\">%s</serviceTask> t%d->t%d[=n &gt; %d]", i, shape.content, i-1, i, i)
			}
			data := file(strings.Replace(body.String(), "[=n &gt; 1]", "", 1))
			b.Run(fmt.Sprint(shape.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					if _, problems := bpmn.Read("f", data, boundary.Check); problems.HasErrors() != (shape.content == "") {
						b.Fatal(problems)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/task")
			})
		}
	}
}
