// Package joined keeps a variable that a diagram joins into a URL from changing the rest of that URL.
//
// The engine stores the URL as one text. So its mapping is evaluated again, in parts,
// and each part that the diagram did not write is judged by the place where it stands.
package joined

import (
	"errors"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/connectors/internal/secrets"
	"github.com/belay-bpmn/belay/expressions"
)

// URL is the mappings of a task, up to that of its url.
type URL struct {
	mappings []bpmn.Mapping
	reads    []string
}

// InInputs is nil unless the mappings may join their url from parts.
func InInputs(mappings []bpmn.Mapping) *URL {
	u, joins := &URL{mappings: mappings[:lastFor("url", mappings)+1]}, false
	for i, m := range slices.Backward(u.mappings) {
		if _, isLiteral := m.Source.Literal(); !isLiteral && (i == len(u.mappings)-1 || slices.Contains(u.reads, m.Target[0])) {
			u.reads, joins = append(u.reads, m.Source.Names()...), joins || strings.Contains(m.Source.Source(), "+")
		}
	}
	if !joins {
		return nil
	}
	return u
}

// lastFor finds the mapping that sets a whole variable, or gives -1.
func lastFor(name string, mappings []bpmn.Mapping) int {
	for i, m := range slices.Backward(mappings) {
		if len(m.Target) == 1 && m.Target[0] == name {
			return i
		}
	}
	return -1
}

// Reads lists the variables that Escape needs.
func (u *URL) Reads() []string {
	if u == nil {
		return nil
	}
	return u.reads
}

// Escape gives the stored URL with its variables escaped. inside and outside hold
// the variables in Reads, as the element and as the scope around it see them.
func (u *URL) Escape(stored string, use *secrets.Use, inside, outside *feel.Context, env expressions.Env) (string, error) {
	s := splitter{mappings: u.mappings, inside: inside, outside: outside, env: env}
	if err := s.split(len(u.mappings) - 1); err != nil {
		return "", err
	}
	var plain, escaped, filled string
	isChanged := false
	for i, part := range s.parts {
		text := feel.Text(part.Value)
		fit, err := text, error(nil)
		if part.IsWritten {
			var withSecrets feel.Value // a secret may be the base of the URL, and so decide the place of what follows
			withSecrets, err = use.Evaluate(expressions.Literal(text), env)
			filled += feel.Text(withSecrets)
		} else if strings.Contains(stored, text) { // or else the variable has changed since, or the URL was corrected
			fit, err = placeOf(filled, s.parts, i).fit(part)
			filled += fit
		}
		if err != nil {
			return "", err
		}
		plain, escaped, isChanged = plain+text, escaped+fit, isChanged || fit != text
	}
	if !isChanged {
		return stored, nil
	} else if plain != stored {
		return "", errors.New("a variable in the input url has &, ? or #, and cannot be escaped since the url differs at each evaluation; put it in queryParameters")
	}
	return escaped, nil
}

// splitter follows a mapping through the earlier ones that it reads, as templates join a base and a path.
type splitter struct {
	mappings        []bpmn.Mapping
	inside, outside *feel.Context
	env             expressions.Env

	parts []expressions.Part
	steps int
}

// maxSteps ends mappings of which each joins the one before to itself.
const maxSteps = 1000

func (s *splitter) split(index int) error {
	earlier, source, scope := s.mappings[:index], s.mappings[index].Source, feel.Object()
	for _, name := range source.Names() {
		if slices.ContainsFunc(earlier, func(m bpmn.Mapping) bool { return m.Target[0] == name }) {
			scope.Set(name, feel.At(s.inside, name))
		} else {
			scope.Set(name, feel.At(s.outside, name))
		}
	}
	s.env.Variables = scope
	parts, err := source.Parts(s.env)
	if s.steps += len(parts); s.steps > maxSteps {
		return errors.New("the input url is joined from more than 1,000 parts")
	}
	for i := 0; err == nil && i < len(parts); i++ {
		if from := lastFor(parts[i].Variable, earlier); from >= 0 {
			err = s.split(from)
		} else if !parts[i].IsWritten || parts[i].Value != "" {
			s.parts = append(s.parts, parts[i])
		}
	}
	return err
}
