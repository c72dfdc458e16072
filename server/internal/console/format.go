package console

import (
	"cmp"
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// count groups the digits of a number.
func count(n int) string { return humanize.Comma(int64(n)) }

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

func capital(text string) string {
	initial, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(initial)) + text[size:]
}

// words turns a name such as SERVICE_TASK into plain words.
func words(name any) string { return strings.ToLower(strings.ReplaceAll(fmt.Sprint(name), "_", " ")) }

func nodeName(node *bpmn.Node) string { return cmp.Or(node.Name, node.ID) }

func activeName(node api.Node) string { return cmp.Or(node.Name, node.ID) }

func span(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprint(d.Milliseconds(), " ms")
	case d < time.Minute:
		return fmt.Sprint(int(d.Seconds()), " s")
	case d < 2*time.Hour:
		return fmt.Sprint(int(d.Minutes()), " min")
	case d < 48*time.Hour:
		return fmt.Sprint(int(d.Hours()), " h")
	}
	return plural(int(d.Hours()/24), "day")
}

// Span is the time between two moments, or until now if the second is zero.
func (r *request) Span(from, to time.Time) string {
	if to.IsZero() {
		to = r.Now
	}
	return span(max(0, to.Sub(from)))
}

// When shows a time relative to the engine's clock.
func (r *request) When(at time.Time) template.HTML {
	text := "just now"
	if d := at.Sub(r.Now); d >= time.Second {
		text = "in " + span(d)
	} else if d <= -time.Second {
		text = span(-d) + " ago"
	}
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s">%s</time>`, at.UTC().Format(time.RFC3339), r.Exactly(at), text))
}

// Exactly shows a time in full.
func (*request) Exactly(at time.Time) string { return at.UTC().Format("2 Jan 2006, 15:04:05 UTC") }
