package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheReadmesFirstCommand(t *testing.T) {
	t.Chdir("../..")
	example := regexp.MustCompile("(?s)```console\n\\$ go run ./cmd/belay (.*?)\n(.*?)```").FindStringSubmatch(readPage(t, "README.md"))
	if output, status := runOnFiles(t, shellWords(example[1])...); status != 0 || output != example[2] {
		t.Fatalf("status %d, and the output:\n%s", status, output)
	}
}

func TestTheReadmesRequests(t *testing.T) {
	server := startServeProcess(t, nil)
	defer func() {
		if log := server.terminate(); !strings.Contains(log, "console="+server.url) {
			t.Errorf("the log does not say where the console is:\n%s", log)
		}
	}()
	if answer := server.curlAsIn("README.md"); !strings.Contains(answer, `"variables":{"traveller":"Ada"}`) {
		t.Fatalf("the last answer has no job: %s", answer)
	}
}

// curlAsIn runs the curl commands of a page, and gives the last answer.
func (p *serveProcess) curlAsIn(page string) string {
	if help, _ := exec.Command("curl", "--help", "all").Output(); !strings.Contains(string(help), "--json") {
		p.t.Skip("curl 7.82 or later is not installed")
	}
	var answer []byte
	for _, line := range regexp.MustCompile(`(?m)^curl .*`).FindAllString(readPage(p.t, "../../"+page), -1) {
		args := shellWords(strings.ReplaceAll(line, "http://localhost:8080", p.url))[1:]
		curl := exec.Command("curl", append(args, "--silent", "--fail-with-body", "--noproxy", "*")...)
		curl.Dir = "../.."
		var err error
		if answer, err = curl.Output(); err != nil {
			p.t.Fatalf("%s: %v: %s", line, err, answer)
		}
	}
	return string(answer)
}

func TestTheFirstRequestsToAServer(t *testing.T) {
	page, credentials := readPage(t, "../../docs/access.md"), filepath.Join(t.TempDir(), "credentials")
	if err := os.WriteFile(credentials, []byte(regexp.MustCompile("(?s)```text\n(.*?)```").FindStringSubmatch(page)[1]), 0o600); err != nil {
		t.Fatal(err)
	}
	server := startServeProcess(t, nil, "--credentials-file", credentials)
	defer server.terminate()
	server.expectAnswersIn(page)
	server.expectAnswersIn(readPage(t, "../../docs/server.md"))
}

// expectAnswersIn runs the curl commands in the text of a page, and expects the line that follows each.
func (p *serveProcess) expectAnswersIn(page string) {
	if _, err := exec.LookPath("curl"); err != nil {
		p.t.Skip("curl is not installed")
	}
	examples := regexp.MustCompile("(?m)^\\$ curl (.*)\n([^$`].*)?").FindAllStringSubmatch(strings.ReplaceAll(page, "http://localhost:8080", p.url), -1)
	if len(examples) == 0 {
		p.t.Fatal("the page has no requests")
	}
	for _, example := range examples {
		args := append(shellWords(example[1]), "--silent", "--noproxy", "*")
		if !strings.Contains(example[1], "%{http_code}") {
			args = append(args, "--fail")
		}
		curl := exec.Command("curl", args...)
		curl.Dir = "../.."
		if answer, err := curl.Output(); err != nil || string(answer) != example[2] {
			p.t.Fatalf("%s: %v: %s", example[1], err, answer)
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	link, notInAnchor := regexp.MustCompile(`\]\(([^):# ]*)(#[^)]*)?\)`), regexp.MustCompile(`[^\w -]`)
	for _, page := range append(pages, "../../README.md", "../../CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(readPage(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(target)
			found := err == nil && match[2] == ""
			if err == nil && !found {
				for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(readPage(t, target), -1) {
					found = found || match[2] == "#"+strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")
				}
			}
			if !found {
				t.Errorf("%s: the link %s%s leads nowhere", page, match[1], match[2])
			}
		}
	}
}
