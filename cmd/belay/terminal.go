package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-isatty"

	"github.com/belay-bpmn/belay/internal/text/terminal"
)

// printableLines is terminal.Escape for a text of several lines.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = terminal.Escape(line)
	}
	return strings.Join(lines, "\n")
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && (isatty.IsTerminal(file.Fd()) || isatty.IsCygwinTerminal(file.Fd()))
}

// statusLine shows progress: in place on a terminal, and elsewhere as a line for each change.
type statusLine struct {
	out  io.Writer
	last string
}

func (s *statusLine) set(text string) {
	if isTerminal(s.out) {
		fmt.Fprintf(s.out, "\r%-*s", len(s.last), text)
	} else if text != s.last {
		fmt.Fprintln(s.out, text)
	}
	s.last = text
}

func (s *statusLine) end() {
	if isTerminal(s.out) && s.last != "" {
		fmt.Fprintln(s.out)
	}
}

// harmless keeps users' text from steering a terminal.
type harmless struct {
	out io.Writer
	// rest is an unfinished line, which may end within a character.
	rest []byte
}

func (h *harmless) Write(text []byte) (int, error) {
	h.rest = append(h.rest, text...)
	if !bytes.Contains(text, []byte("\n")) {
		return len(text), nil
	}
	end := bytes.LastIndexByte(h.rest, '\n') + 1
	_, err := io.WriteString(h.out, printableLines(string(h.rest[:end])))
	h.rest = h.rest[end:]
	return len(text), err
}
