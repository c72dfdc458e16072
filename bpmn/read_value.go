package bpmn

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// value is a setting as the file gives it. Its methods read it as one type or
// another, and report what is wrong with it.
type value struct {
	r *reader
	// at is where problems are reported.
	at *etree.Element
	// what names the setting in those reports.
	what string
	text string
}

// attr returns an attribute of e, which may be nil, without white space around it.
func (r *reader) attr(e *etree.Element, name, what string) value {
	return value{r, e, what, strings.TrimSpace(xmldoc.Attr(e, name))}
}

// exactAttr is like attr, for a name that another program has to match. White
// space around it counts, as on Zeebe, but is rarely meant.
func (r *reader) exactAttr(at, e *etree.Element, name, what string) value {
	v := r.attr(e, name, what).reportedAt(at)
	if exact := xmldoc.Attr(e, name); exact != v.text && v.text != "" && !v.isFEEL() {
		r.warn(at, "has white space around its %s %q, which has to be matched exactly; remove it", what, clip(exact))
		v.text = exact
	}
	return v
}

// content returns the text of a BPMN child of e.
func (r *reader) content(e *etree.Element, tag, what string) value {
	child := xmldoc.Child(e, xmldoc.BPMN, tag)
	if child == nil {
		return value{r, e, what, ""}
	}
	return value{r, child, what, xmldoc.Text(child)}
}

// reportedAt moves v's problems to e, for a setting that e only refers to.
func (v value) reportedAt(e *etree.Element) value {
	v.at = e
	return v
}

// required refuses an empty value; advice says how to set it.
func (v value) required(advice string) value {
	if v.text == "" {
		v.r.refuse(v.at, "has no %s; %s", v.what, advice)
	}
	return v
}

func (v value) isFEEL() bool { return strings.HasPrefix(v.text, "=") }

// textOrFEEL reads plain text, or FEEL after an =. Empty is nil.
func (v value) textOrFEEL() *expressions.Expression {
	switch {
	case v.text == "":
		return nil
	case v.isFEEL():
		return v.compile(v.text[1:])
	}
	return expressions.Literal(v.text)
}

// feel reads a value that must be FEEL. Empty is nil.
func (v value) feel() *expressions.Expression {
	if v.text != "" && !v.isFEEL() {
		v.r.refuse(v.at, "has the %s %q, which is not FEEL; %s", v.what, clip(v.text), howToWriteFEEL(v.text))
		return v.compile("null")
	}
	return v.textOrFEEL()
}

// integerOrFEEL reads a whole number from low to high, or FEEL. Empty is nil.
func (v value) integerOrFEEL(low, high int) *expressions.Expression {
	if v.text == "" || v.isFEEL() {
		return v.textOrFEEL()
	}
	return v.compile(strconv.Itoa(v.integer(low, high)))
}

// integer reads a whole number from low to high. Empty is 0.
func (v value) integer(low, high int) int {
	n, err := strconv.Atoi(v.text)
	if v.text != "" && (err != nil || n < low || n > high) {
		v.r.refuse(v.at, "has the %s %q; set it to a whole number from %d to %d", v.what, clip(v.text), low, high)
		return 0
	}
	return n
}

var feelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// listOrFEEL reads comma-separated text as a list of strings, or FEEL. Empty is nil.
func (v value) listOrFEEL() *expressions.Expression {
	if v.text == "" || v.isFEEL() {
		return v.textOrFEEL()
	}
	var items []string
	for item := range strings.SplitSeq(v.text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, `"`+feelEscaper.Replace(item)+`"`)
		}
	}
	return v.compile("[" + strings.Join(items, ", ") + "]")
}

// boolean reads an XML Schema boolean.
func (v value) boolean(unset bool) bool {
	switch v.text {
	case "true", "1":
		return true
	case "false", "0":
		return false
	case "":
	default:
		v.r.refuse(v.at, "has %s set to %q; set it to true or false", v.what, clip(v.text))
	}
	return unset
}

func (r *reader) flag(e *etree.Element, name string, unset bool) bool {
	return r.attr(e, name, name).boolean(unset)
}

var variablePath = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)*$`)

// path reads a variable's name, followed by those of fields inside it.
func (v value) path() []string {
	if v.text != "" && !variablePath.MatchString(v.text) {
		v.r.refuse(v.at, "has the %s %q; use names of letters, digits and _, joined by dots, such as order.total", v.what, clip(v.text))
	}
	return strings.Split(v.text, ".")
}

// variable reads the name of a variable that the engine writes.
func (v value) variable() string {
	if v.isFEEL() {
		v.r.refuse(v.at, "has the %s %q, which is an expression; give the name of a variable, without =", v.what, clip(v.text))
	}
	return v.text
}

// compile never returns nil, so that a syntax error is not reported a second
// time as a missing value.
func (v value) compile(source string) *expressions.Expression {
	source = strings.TrimSpace(source)
	c, known := v.r.compiled[source]
	if !known {
		c.expression, c.err = expressions.Compile(source)
		if c.err == nil {
			c.warnings = c.expression.Warnings()
		}
		v.r.compiled[source] = c
	}
	for _, warning := range c.warnings {
		v.r.warn(v.at, "has FEEL in its %s that %s", v.what, warning)
	}
	if c.err != nil {
		v.r.refuse(v.at, "has a FEEL syntax error in its %s %q: %v; correct the expression", v.what, clip(source), c.err)
		c.expression, _ = expressions.Compile("null")
	}
	return c.expression
}

// extension returns the zeebe: extension element of e with that name, or nil.
func (r *reader) extension(e *etree.Element, tag string) *etree.Element {
	for extensions := range xmldoc.Children(e, xmldoc.BPMN, "extensionElements") {
		if found := xmldoc.Child(extensions, xmldoc.Zeebe, tag); found != nil {
			r.used[found] = true
			return found
		}
	}
	return nil
}

// binding reads which version of a process, decision, form or resource e means.
func (r *reader) binding(e *etree.Element) Binding {
	name := r.attr(e, "bindingType", "binding").text
	if name == "" {
		return Binding{Type: BindLatest}
	}
	bindingType, err := oneOf(name, "a binding", []BindingType{BindLatest, BindDeployment, BindVersionTag})
	if err != nil {
		r.refuse(e, "has a bad bindingType: %v", err)
	}
	b := Binding{Type: bindingType}
	if b.Type == BindVersionTag {
		tag := r.attr(e, "versionTag", "version tag to bind to").required("set versionTag, or choose another binding")
		if b.VersionTag = tag.text; tag.isFEEL() {
			b.TagExpression = tag.feel()
		}
	}
	return b
}
