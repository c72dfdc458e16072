package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/server"
)

// exportSite works in a fresh folder, and has a process with one task of this name.
func exportSite(t *testing.T, taskName string) *site {
	s, task := newSite(t, server.Config{}), et.Task("ship")
	t.Chdir(t.TempDir())
	task.XML = strings.Replace(task.XML, " ", ` name="`+taskName+`" `, 1)
	et.Must(s.engine.Deploy(t.Context(), et.Process("order", task)))(t)
	return s
}

func (s *site) ship(worker string) {
	variables := et.Must(engine.ParseVariables([]byte(`{"order":"A-17","price":19.90}`)))(s)
	et.Must(s.engine.Start(s.Context(), engine.NewInstance{ProcessID: "order", Variables: variables}))(s)
	r := et.Rig{Engine: s.engine, T: s}
	jobs := et.Must(s.engine.ActivateJobs(s.Context(), engine.JobRequest{Type: "ship", Worker: worker, Timeout: time.Hour, Max: 1}, 0))(s)
	r.Complete(jobs...)
}

func (s *site) content(file string) string { return string(et.Must(os.ReadFile(file))(s)) }

var exportNoise = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z|\bc[\w-]{20,}`)

func TestTheManualsExportSession(t *testing.T) {
	page := string(et.Must(os.ReadFile("../../docs/exporting.md"))(t))
	s := exportSite(t, "Ship the goods")
	s.ship("dock-2")
	same := func(what, got, want string) {
		if !matchesManual(exportNoise.ReplaceAllString(got, ""), exportNoise.ReplaceAllString(want, "")) {
			t.Errorf("%s is\n%s\nbut the manual has\n%s", what, got, want)
		}
	}
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(page, -1) {
		for _, step := range strings.Split(block[1], "\n$ ")[1:] {
			line, want, _ := strings.Cut(step, "\n")
			if file, isCat := strings.CutPrefix(line, "cat "); isCat {
				same(line, s.content(file), want)
			} else {
				same(line, s.succeeds(strings.TrimPrefix(line, "belay ")), want)
			}
		}
	}
	same("the line", s.content("orders.jsonl"), regexp.MustCompile("(?s)```json(.*?)```").FindStringSubmatch(page)[1])
}

func TestAnExportThatWasKilledWritesNothingTwice(t *testing.T) {
	s := exportSite(t, "Ship")
	const export = "export --cursor-file cursor --output out.csv"
	s.succeeds(export, "Exported 0 instances")
	s.ship("first")
	s.succeeds(export)
	var killed savedCursor
	s.check(json.Unmarshal([]byte(s.content("cursor")), &killed))
	killed.Unfinished, killed.Bytes = et.Must(filepath.Abs("out.csv"))(t), int64(len(s.content("out.csv")))
	s.ship("second")
	s.succeeds(export)
	whole := s.content("out.csv")
	et.Equal(t, "lines", strings.Count(whole, "\n"), 7)

	s.check(os.WriteFile("cursor", et.Must(json.Marshal(killed))(t), 0o600))
	s.check(os.WriteFile("moved.csv", []byte(whole[:len(whole)-10]), 0o600))
	s.fails("export --cursor-file cursor --output other.csv", "once more with that --output")
	s.check(os.Remove("out.csv"))
	s.fails(export, "put it back")
	s.check(os.Rename("moved.csv", "out.csv"))
	s.succeeds(export, "Exported 1 instance")
	et.Equal(t, "output", s.content("out.csv"), whole)
}

func TestExportsAreRefusedBeforeTheyDoHarm(t *testing.T) {
	s := exportSite(t, "Ship")
	s.ship("worker")
	s.check(os.WriteFile("precious", []byte("text"), 0o600))
	s.fails("export --output precious", "is not empty")
	s.fails("export --cursor-file precious", "not a cursor file")
	et.Equal(t, "the file", s.content("precious"), "text")
	s.fails("export --format xml", "jsonl or csv")
	s.fails("export --after nonsense --format csv", "not a cursor")
	s.fails("export --process ordre", `no process has the id "ordre"`)
	s.succeeds("export --cursor-file cursor -o -", `"outcome":"end"`)
	s.fails("export --cursor-file cursor --process order", "another choice of process")
	lock := flock.New("cursor.lock")
	s.check(lock.Lock())
	s.fails("export --cursor-file cursor", "another export")
	s.check(lock.Close())
	before := s.content("cursor")
	newSite(t, server.Config{}).fails("export --cursor-file cursor", "another store")
	et.Equal(t, "the cursor", s.content("cursor"), before)
	s.fails("indexes remove order", "has no index")
}

func TestTextInAnEventLogStaysText(t *testing.T) {
	s := exportSite(t, "=HYPERLINK(&#34;x&#34;,&#10;1)")
	cases := [][2]string{
		{"+1", "'+1"}, {"\t-cmd", "'-cmd"}, {"@SUM(A1)", "'@SUM(A1)"}, {"a;=1+1", "a;'=1+1"}, {"a\r\n=1", "a =1"}, {"007", "'007"}, {"1/2", "'1/2"},
		{"1e5", "'1e5"}, {"True", "'True"}, {"a\x1b[2J", `a\x1b[2J`}, {"ada@example.com", "ada@example.com"}, {`Zoë, "Z"`, `Zoë, "Z"`}, {"3 men", "3 men"},
	}
	for _, c := range cases {
		s.ship(c[0])
	}
	s.succeeds("export -o LOG.CSV")
	var got, want []string
	for _, row := range et.Must(csv.NewReader(strings.NewReader(s.content("LOG.CSV"))).ReadAll())(t) {
		if row[7] == "ship" {
			et.Equal(t, "activity", row[1], `'=HYPERLINK("x", 1)`)
			got, want = append(got, row[4]), append(want, cases[len(got)][1])
		}
	}
	et.Equal(t, "rows", len(got), len(cases))
	et.Equal(t, "actors", fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
}

func TestALineWhoseCursorCouldNotBeSavedIsTakenBack(t *testing.T) {
	t.Chdir(t.TempDir())
	target := et.Must(openExportTarget(nil, "out", "cursor", ""))(t)
	et.Must(target.WriteString("line\n"))(t)
	target.savedAt = time.Time{}
	et.Equal(t, "blocking the cursor's file", os.Mkdir("cursor.new", 0o700), nil)
	et.Equal(t, "saving fails", target.reached("after") != nil, true)
	et.Equal(t, "freeing it", os.Remove("cursor.new"), nil)
	et.Equal(t, "finishing fails", target.finish("", false) != nil, true)
	target.close()

	et.Must(openExportTarget(nil, "out", "cursor", ""))(t).close()
	et.Equal(t, "the output", string(et.Must(os.ReadFile("out"))(t)), "")
}
