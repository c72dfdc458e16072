package main

import (
	"database/sql"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
	"github.com/belay-bpmn/belay/server"
)

// storedSite serves ./belay-data in a fresh working folder, with one instance running and one canceled.
func storedSite(t *testing.T) *site {
	diagram, err := os.ReadFile("../../internal/load/three-tasks.bpmn")
	t.Chdir(t.TempDir())
	s := reopenSite(t, defaultDataFolder, server.Config{})
	s.check(err)
	_, err = s.engine.Deploy(t.Context(), engine.Resource{Name: "three-tasks.bpmn", Content: diagram})
	s.check(err)
	var last engine.Instance
	for range 2 {
		last, err = s.engine.Start(t.Context(), engine.NewInstance{ProcessID: "belay-bench"})
		s.check(err)
	}
	s.check(s.engine.Do(t.Context(), engine.Cancel{Instance: last.Key}))
	return s
}

func TestTheManualsStorageSession(t *testing.T) {
	page, err := os.ReadFile("../../docs/storage.md")
	database, s := pgtest.Database(t), storedSite(t)
	s.check(err)
	steps := regexp.MustCompile(`(?m)^\$ belay (.*)\n(.*)`).FindAllStringSubmatch(string(page), -1)
	if len(steps) == 0 {
		t.Fatal("the page has no commands")
	}
	for _, step := range steps {
		line := strings.Replace(step[1], "postgres://belay@localhost/belay", database, 1)
		if strings.HasPrefix(line, "copy") {
			s.fails(line, "in use")
			s.stop()
		}
		// The number of rows follows the schema.
		s.succeeds(line, regexp.MustCompile(`\d+ rows`).Split(step[2], -1)...)
	}
}

func TestStorageCommandsFail(t *testing.T) {
	s := storedSite(t)
	s.fails("backup belay-data", "exists already")
	s.fails("backup --data misspelt monday", "not a data folder")
	s.fails("copy", "no database")
	s.fails("verify --data belay-data --database postgres://localhost:1/none", "not both")
	s.stop()
	db, err := sql.Open("sqlite", "belay-data/belay.db")
	s.check(err)
	defer db.Close()
	_, err = db.Exec(`INSERT INTO belay_offer VALUES ('stray', '', 7)`)
	s.check(err)
	s.fails("verify", `orphaned: offer of job 7 with type "stray"`, "findings: 1.")
}
