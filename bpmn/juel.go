package bpmn

import (
	"regexp"
	"strings"

	"github.com/belay-bpmn/belay/expressions"
)

// howToWriteFEEL is the advice for a text that should have been FEEL.
func howToWriteFEEL(text string) string {
	if feel, ok := juelToFEEL(text); ok {
		return "write it in FEEL, as `= " + feel + "`"
	}
	return "write it as a FEEL expression that starts with ="
}

var (
	juelFrame = regexp.MustCompile(`(?s)^\s*[$#]\{(.{1,200})\}\s*$`)
	juelToken = regexp.MustCompile(`"[^"\\]*"|'[^'"\\]*'|[\pL_][\pL\pN_.]*|\d[\d.]*|&&|\|\||[=!<>]=|\S`)
	juelPath  = regexp.MustCompile(`^[\pL_]`)

	juelOperators = map[string]string{
		"&&": "and", "and": "and", "||": "or", "or": "or", "==": "=", "eq": "=", "!=": "!=", "ne": "!=",
		"<": "<", "lt": "<", "<=": "<=", "le": "<=", ">": ">", "gt": ">", ">=": ">=", "ge": ">=",
		"+": "+", "-": "-", "*": "*", "/": "/", "div": "/",
	}
)

// juelToFEEL translates a short expression of Camunda 7, such as ${a && !b}, for
// a message. It gives up on calls, indexes and whatever else FEEL means otherwise.
func juelToFEEL(text string) (string, bool) {
	m := juelFrame.FindStringSubmatch(text)
	if m == nil {
		return "", false
	}
	j := juel{tokens: juelToken.FindAllString(m[1], -1)}
	feel := j.expression()
	if j.failed || len(j.tokens) > 0 {
		return "", false
	}
	_, err := expressions.Compile(feel)
	return feel, err == nil
}

type juel struct {
	tokens []string
	failed bool
}

func (j *juel) next() (token string) {
	if len(j.tokens) > 0 {
		token, j.tokens = j.tokens[0], j.tokens[1:]
	}
	return token
}

func (j *juel) expression() string {
	feel := j.operand()
	for len(j.tokens) > 0 && juelOperators[j.tokens[0]] != "" {
		feel += " " + juelOperators[j.next()] + " " + j.operand()
	}
	return feel
}

func (j *juel) operand() string {
	switch token := j.next(); {
	case token == "!" || token == "not":
		negated := j.operand()
		if strings.HasPrefix(negated, "(") {
			return "not" + negated
		}
		return "not(" + negated + ")"
	case token == "-":
		return "-" + j.operand()
	case token == "(":
		inner := j.expression()
		j.failed = j.next() != ")" || j.failed
		return "(" + inner + ")"
	case len(token) > 1 && (token[0] == '\'' || token[0] == '"'):
		return `"` + token[1:len(token)-1] + `"`
	case token != "" && '0' <= token[0] && token[0] <= '9',
		juelPath.MatchString(token) && !strings.HasPrefix(token, "execution.") && !strings.HasPrefix(token, "task."):
		return token
	}
	j.failed = true
	return ""
}
