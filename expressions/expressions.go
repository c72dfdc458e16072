// Package expressions compiles and evaluates FEEL in Camunda's dialect.
package expressions

import (
	"errors"
	"fmt"
	"time"
)

type Value = any
type Variables interface {
	Lookup(name string) (Value, bool)
}
type Limits struct{ Steps, Bytes int64 }
type Env struct {
	Variables Variables
	Now       time.Time
	Limits    Limits
}
type SyntaxError struct {
	Line, Column int
	Message      string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

var errUnwritten = errors.New("the FEEL evaluator is not written yet")

type Expression struct {
	source  string
	literal bool
}
type UnaryTests struct{}

func Compile(source string) (*Expression, error)                 { return &Expression{source: source}, nil }
func CompileUnaryTests(source string) (*UnaryTests, error)       { return nil, errUnwritten }
func (*UnaryTests) Evaluate(input Value, env Env) (Value, error) { return nil, errUnwritten }
func Literal(text string) *Expression                            { return &Expression{source: text, literal: true} }
func (e *Expression) Evaluate(env Env) (Value, error) {
	if e.literal {
		return e.source, nil
	}
	return nil, errUnwritten
}
func (e *Expression) Explain(env Env) string   { return "" }
func (e *Expression) Source() string           { return e.source }
func (e *Expression) Literal() (string, bool)  { return e.source, e.literal }
func (e *Expression) Names() []string          { return nil }
func (e *Expression) RootName() (string, bool) { return "", false }
func FromJSON(data []byte) (Value, error)      { return nil, errUnwritten }
func ToJSON(v Value) ([]byte, error)           { return nil, errUnwritten }
func Describe(v Value) string                  { return fmt.Sprint(v) }
func Format(v Value) string                    { return fmt.Sprint(v) }
func TemporalText(v Value) (string, bool)      { return "", false }

type Number struct{ n int64 }

func Int(n int64) Number              { return Number{n} }
func (n Number) Int64() (int64, bool) { return n.n, true }
func (n Number) Truncate() Number     { return n }
func (n Number) Float64() float64     { return float64(n.n) }
func (n Number) String() string       { return fmt.Sprint(n.n) }

type Context struct {
	keys   []string
	values map[string]Value
}

func NewContext() *Context                          { return &Context{values: map[string]Value{}} }
func (c *Context) Get(name string) (Value, bool)    { v, ok := c.values[name]; return v, ok }
func (c *Context) Lookup(name string) (Value, bool) { return c.Get(name) }
func (c *Context) Set(name string, v Value) {
	if _, ok := c.values[name]; !ok {
		c.keys = append(c.keys, name)
	}
	c.values[name] = v
}
func (c *Context) Keys() []string { return c.keys }
func (c *Context) Len() int       { return len(c.keys) }
func (c *Context) Clone() *Context {
	d := NewContext()
	for _, k := range c.keys {
		d.Set(k, c.values[k])
	}
	return d
}
