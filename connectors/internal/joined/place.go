package joined

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/expressions"
)

// place is where a variable stands in a URL. Diagrams also join bases, paths and whole queries
// from variables, so only what the text around a variable rules out is escaped or refused.
type place struct {
	// before is the URL so far, and next the part that follows if the diagram wrote that.
	before, next string
	// followsWritten says that the diagram wrote the part before.
	followsWritten bool
}

func placeOf(before string, parts []expressions.Part, i int) place {
	p := place{before: before, followsWritten: i > 0 && parts[i-1].IsWritten}
	if i+1 < len(parts) && parts[i+1].IsWritten {
		p.next = feel.Text(parts[i+1].Value)
	}
	return p
}

var (
	inHost     = regexp.MustCompile(`^\s*\w+://[^/?#]*$`)
	endsInWord = regexp.MustCompile(`[\w\]]$`)
	otherHost  = regexp.MustCompile(`^[^/?#]*[.@]`)
	inValue    = regexp.MustCompile(`[?&][^&]*=[^&]*$`)
	dotSegment = regexp.MustCompile(`(?i)(^|/)(\.|%2e){1,2}(/|$)`)
)

func (p place) fit(part expressions.Part) (string, error) {
	text := feel.Text(part.Value)
	switch {
	case !strings.Contains(p.before, "://"):
		return text, nil // the base
	case strings.Contains(p.before, "?"):
		isMoreParameters := strings.HasPrefix(text, "&") && (!p.followsWritten || endsInWord.MatchString(p.before))
		if inValue.MatchString(p.before) && !isMoreParameters {
			return escape(part, "&", "#"), nil
		}
		return escape(part, "#"), nil
	case inHost.MatchString(p.before) && p.changesHost(text):
		return "", errors.New("a variable in the input url would change the host that the diagram names")
	}
	if p.followsWritten && strings.IndexAny(p.next, "/?.") == 0 {
		text = escape(part, "?", "#")
	} else {
		text = escape(part, "#")
	}
	segmentSoFar := p.before[strings.LastIndex(p.before, "/")+1:]
	if path, _, _ := strings.Cut(segmentSoFar+text, "?"); dotSegment.MatchString(path) {
		return "", errors.New(`a variable in the input url has the segment "." or "..", which would lead to another path`)
	}
	return text, nil
}

func (p place) changesHost(text string) bool {
	if strings.HasPrefix(p.next, ".") || strings.HasPrefix(p.next, "-") { // a part of the name, which the diagram goes on with
		return strings.ContainsAny(text, `/?#@:\`)
	}
	return !strings.HasPrefix(p.next, "@") && endsInWord.MatchString(p.before) && otherHost.MatchString(text)
}

// escape spares a character that the part's own expression has, as in string join(ids, "&id=").
func escape(part expressions.Part, characters ...string) string {
	text := feel.Text(part.Value)
	for _, c := range characters {
		if !strings.Contains(part.Written, c) {
			text = strings.ReplaceAll(text, c, url.QueryEscape(c))
		}
	}
	return text
}
