package secrets

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/expressions"
)

// Inputs knows which parts of a job's inputs are mentions of secrets that the diagram wrote.
//
// The engine stores inputs with the mentions in them, and there the diagram's look just
// like those that a variable brought along. So the mappings that lead from a mention to an
// input are evaluated again, with a mark that nobody can guess in the place of each mention
// in their source. Where the marks come out, the stored inputs are filled in.
type Inputs struct {
	mappings []markedMapping
	mentions []mentioned
	// reads lists the variables that the mappings read.
	reads []string
}

type mentioned struct{ text, name string }

type markedMapping struct {
	bpmn.Mapping
	// unmapped holds the targets that are set only by this mapping or later ones. It reads those from the scope outside.
	unmapped []string
}

// A mark is the index of a mention between two of these.
var fence = "X" + rand.Text()

// InInputs finds the mentions in an element's input mappings. It is nil if there are none.
func InInputs(mappings []bpmn.Mapping) *Inputs {
	in := &Inputs{}
	for i, m := range mappings {
		marked := in.mark(m.Source)
		if marked == m.Source && !slices.ContainsFunc(in.mappings, func(earlier markedMapping) bool { return follows(m, earlier.Mapping) }) {
			continue
		}
		unmapped := slices.DeleteFunc(marked.Names(), func(name string) bool {
			return slices.IndexFunc(mappings, func(other bpmn.Mapping) bool { return other.Target[0] == name }) < i
		})
		in.mappings = append(in.mappings, markedMapping{bpmn.Mapping{Source: marked, Target: m.Target}, unmapped})
		in.reads = append(in.reads, marked.Names()...)
	}
	if len(in.mappings) == 0 {
		return nil
	}
	return in
}

// follows reports whether a mapping reads or overwrites what an earlier one has set.
func follows(m, earlier bpmn.Mapping) bool {
	n := min(len(m.Target), len(earlier.Target))
	return slices.Contains(m.Source.Names(), earlier.Target[0]) || slices.Equal(m.Target[:n], earlier.Target[:n])
}

func (in *Inputs) mark(e *expressions.Expression) *expressions.Expression {
	source := replaceMentions(e.Source(), func(text, name string) string {
		in.mentions = append(in.mentions, mentioned{text, name})
		return fence + strconv.Itoa(len(in.mentions)-1) + fence
	})
	if source == e.Source() {
		return e
	}
	if _, isLiteral := e.Literal(); isLiteral {
		return expressions.Literal(source)
	}
	if marked, err := expressions.Compile(source); err == nil {
		return marked
	}
	return e // what looked like a mention was FEEL
}

// Reads lists the variables that Fill needs. It is empty if the mentions are in plain text.
func (in *Inputs) Reads() []string {
	if in == nil {
		return nil
	}
	return in.reads
}

// Fill gives the stored inputs with the secrets in them. inside and outside
// hold the variables in Reads, as the element and as the scope around it see them.
func (in *Inputs) Fill(u *Use, stored, inside, outside *feel.Context, env expressions.Env) (feel.Value, error) {
	marked := feel.Object()
	for _, m := range in.mappings {
		scope := inside.Clone()
		for _, name := range m.unmapped {
			scope.Set(name, feel.At(outside, name))
		}
		env.Variables = scope
		value, err := m.Source.Evaluate(env)
		if err != nil {
			return nil, &Error{fmt.Sprintf("the input %s, which holds a secret, cannot be evaluated: %v", strings.Join(m.Target, "."), err)}
		}
		marked, inside = with(marked, m.Target, value).(*feel.Context), with(inside, m.Target, value).(*feel.Context)
	}
	return in.fill(u, stored, marked)
}

// with copies the contexts along a path, and sets the value at its end.
func with(into feel.Value, path []string, value feel.Value) feel.Value {
	if len(path) == 0 {
		return value
	}
	c := feel.Object()
	if existing, isContext := into.(*feel.Context); isContext {
		c = existing.Clone()
	}
	c.Set(path[0], with(feel.At(c, path[0]), path[1:], value))
	return c
}

// fill changes stored in place, as far as marked has the same shape.
func (in *Inputs) fill(u *Use, stored, marked feel.Value) (_ feel.Value, err error) {
	switch stored := stored.(type) {
	case string:
		if marked, isText := marked.(string); isText && strings.Contains(marked, fence) {
			return in.fillText(u, stored, strings.Split(marked, fence))
		}
	case []feel.Value:
		items, _ := marked.([]feel.Value)
		for i := 0; err == nil && i < min(len(stored), len(items)); i++ {
			stored[i], err = in.fill(u, stored[i], items[i])
		}
	case *feel.Context:
		for _, name := range stored.Keys() {
			if inner := feel.At(marked, name); inner != nil && err == nil {
				inner, err = in.fill(u, feel.At(stored, name), inner)
				stored.Set(name, inner)
			}
		}
	}
	return stored, err
}

// fillText is given the marked text in pieces, of which each second is the index of a mention.
func (in *Inputs) fillText(u *Use, stored string, pieces []string) (string, error) {
	plain, filled, counts := slices.Clone(pieces), slices.Clone(pieces), map[string]int{}
	var replacements []string
	for i := 1; i < len(pieces); i += 2 {
		n, err := strconv.Atoi(pieces[i])
		if err != nil || n < 0 || n >= len(in.mentions) || !strings.Contains(stored, in.mentions[n].text) {
			return stored, nil // the expression has cut the mention up, or somebody has replaced the input
		}
		m := in.mentions[n]
		if filled[i], err = u.get(m.name); err != nil {
			return "", err
		}
		u.hideAsSent(pieces[i-1], filled[i], strings.Join(pieces[i+1:min(i+2, len(pieces))], ""), "{{secrets."+m.name+"}}")
		plain[i], replacements = m.text, append(replacements, m.text, filled[i])
		counts[m.text]++
	}
	if strings.Join(plain, "") == stored {
		return strings.Join(filled, ""), nil
	}
	// The rest of the text differs, by the time, a random value or a changed variable.
	// The mentions are still known if there are no others like them.
	for text, count := range counts {
		if strings.Count(stored, text) != count || strings.Count(strings.Join(plain, ""), text) != count {
			return "", &Error{fmt.Sprintf("an input has %s both from the diagram and from a variable, and they cannot be told apart", text)}
		}
	}
	return strings.NewReplacer(replacements...).Replace(stored), nil
}
