package rest

import (
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

// key is written as a decimal string, or as null if it is 0. A number is read too.
type key engine.Key

func (k key) MarshalJSONTo(out *jsontext.Encoder) error {
	if k == 0 {
		return out.WriteToken(jsontext.Null)
	}
	text := strconv.AppendInt(append(out.AvailableBuffer(), '"'), int64(k), 10)
	return out.WriteValue(append(text, '"'))
}

func (k *key) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	parsed, err := parseKey(token.String())
	*k = key(parsed)
	return err
}

// given is the key, or 0 if the caller meant none.
func (k key) given() engine.Key { return camunda.OptionalKey(int64(k)) }

func parseKey(text string) (engine.Key, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("expected a key, which is a whole number, but found %.40q", text)
	}
	return engine.Key(number), nil
}

// optional is text that is written as null if it is empty.
type optional string

func (o optional) MarshalJSONTo(out *jsontext.Encoder) error {
	if o == "" {
		return out.WriteToken(jsontext.Null)
	}
	return out.WriteToken(jsontext.String(string(o)))
}

// tenant is the only one that there is. It refuses to be read as any other.
type tenant struct{}

func (tenant) MarshalJSONTo(out *jsontext.Encoder) error {
	return out.WriteToken(jsontext.String(camunda.Tenant))
}

func (*tenant) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	return camunda.CheckTenant(token.String())
}

// millis is a duration as callers give it. One that they computed may have a fraction, which is dropped.
type millis int64

func (m *millis) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != '0' {
		return fmt.Errorf("expected a number of milliseconds, but found %.40q", token.String())
	}
	number, _ := token.Int() // the nearest int64, also with an error
	*m = millis(number)
	return nil
}

func (m millis) duration() time.Duration { return camunda.Millis(int64(m)) }

// date is Unix milliseconds, written in UTC. It is 0 for null and for "", by which clients remove a date.
type date int64

func dateOf(t time.Time) date { return date(state.MillisOf(t)) }

func (d date) time() time.Time { return state.TimeOf(int64(d)) }

// change is nil for a date that a request has left out.
func (d *date) change() *time.Time {
	if d == nil {
		return nil
	}
	return new(d.time())
}

func (d date) MarshalJSONTo(out *jsontext.Encoder) error {
	if d == 0 {
		return out.WriteToken(jsontext.Null)
	}
	return out.WriteToken(jsontext.String(d.time().Format("2006-01-02T15:04:05.000Z")))
}

func (d *date) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	var text string
	if err := json.UnmarshalDecode(in, &text); err != nil {
		return err
	}
	parsed, err := camunda.ParseDate(text)
	*d = date(parsed)
	return err
}

// referenced is a part of many requests. The reference only labels Camunda's exported records.
type referenced struct {
	OperationReference key `json:"operationReference"`
}
