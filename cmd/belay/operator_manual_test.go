package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/server"
)

// shellWords splits a line that has no quotes but single ones around whole words.
func shellWords(line string) (words []string) {
	for _, word := range shellWord.FindAllString(line, -1) {
		words = append(words, strings.Trim(word, "'"))
	}
	return words
}

var (
	manualKey = regexp.MustCompile(`\b\d{6,}\b`)
	// manualNoise is what differs from run to run: times, the widths of columns, and progress on the way.
	manualNoise = regexp.MustCompile(`(?m)\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|^\[#*-+\].*\n|\s`)
)

// matchesManual lets a line of three dots stand for any lines.
func matchesManual(got, want string) bool {
	plain := func(text string) string {
		return manualNoise.ReplaceAllString(manualKey.ReplaceAllString(text, "KEY"), "")
	}
	parts := strings.Split(want, "\n...\n")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(plain(part))
	}
	return regexp.MustCompile("^" + strings.Join(parts, ".*") + "$").MatchString(plain(got))
}

// TestTheManualsOperatorSession runs the page's commands in order, and expects
// the output that it shows. A key in the page stands for the one printed in its place.
func TestTheManualsOperatorSession(t *testing.T) {
	s := newSite(t, server.Config{})
	t.Chdir("../..")
	page, err := os.ReadFile("docs/operating.md")
	s.check(err)
	var session string
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(string(page), -1) {
		session += block[1]
	}
	steps := strings.Split(session, "\n$ ")[1:]
	if len(steps) == 0 {
		t.Fatal("the page has no commands")
	}
	keys, stopLast := map[string]string{}, func() {}
	for _, step := range steps {
		line, want, _ := strings.Cut(step, "\n")
		args := shellWords(manualKey.ReplaceAllStringFunc(line, func(key string) string { return keys[key] }))[1:]
		switch {
		case line == "kill %%":
			stopLast()
		case strings.HasSuffix(line, " &"):
			_, stopLast = s.background(args[:len(args)-1]...)
		case args[0] == "bench":
			s.expect(0, append(args, "--warmup=0", "--duration=500ms", "--in-flight=2"), "instances/s")
		default:
			got := manualKey.FindAllString(s.expectOutput(args, want), -1)
			for i, key := range manualKey.FindAllString(want, -1) {
				keys[key] = got[i]
			}
		}
	}
}

// expectOutput repeats a listing until it has caught up with the workers; other commands run once.
func (s *site) expectOutput(args []string, want string) string {
	s.Helper()
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		got := s.expect(0, args)
		if matchesManual(got, want) {
			return got
		}
		if args[0] != "incidents" && args[0] != "instances" || time.Since(began) > 20*time.Second {
			s.Fatalf("%q printed\n%s\nbut the manual has\n%s", args, got, want)
		}
	}
}
