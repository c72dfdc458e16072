package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-isatty"
)

// printable escapes the characters by which users' text could steer a terminal or forge a line.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// printableLines is printable for a text of several lines.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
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
