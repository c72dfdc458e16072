// Package wire holds the JSON shapes that the REST API shares with Belay's own
// callers of it, and the values that they are made of.
package wire

import (
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// Key is written as a decimal string, or as null if it is 0. A number is read too.
type Key api.Key

// ParseKey reads a key's digits.
func ParseKey(text string) (Key, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("expected a key, which is a whole number, but found %.40q", text)
	}
	return Key(number), nil
}

// Given is the key, or 0 if the caller meant none, for which clients send -1 or 0.
func (k Key) Given() api.Key { return api.Key(max(k, 0)) }

func (k Key) String() string { return strconv.FormatInt(int64(k), 10) }

func (k Key) MarshalJSONTo(out *jsontext.Encoder) error {
	if k == 0 {
		return out.WriteToken(jsontext.Null)
	}
	text := strconv.AppendInt(append(out.AvailableBuffer(), '"'), int64(k), 10)
	return out.WriteValue(append(text, '"'))
}

func (k *Key) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	if err == nil && token.Kind() != 'n' {
		*k, err = ParseKey(token.String())
	}
	return err
}

// Optional is text that is written as null if it is empty.
type Optional string

func (o Optional) MarshalJSONTo(out *jsontext.Encoder) error {
	if o == "" {
		return out.WriteToken(jsontext.Null)
	}
	return out.WriteToken(jsontext.String(string(o)))
}

// DefaultTenant is the only tenant.
const DefaultTenant = "<default>"

// CheckTenant refuses any tenant but the default one, which may be left empty.
func CheckTenant(id string) error {
	if id != "" && id != DefaultTenant {
		return refuse.Invalid("Belay has only the tenant %s, not %q", DefaultTenant, id)
	}
	return nil
}

// Tenant is written as DefaultTenant, and refuses to be read as any other.
type Tenant struct{}

func (Tenant) MarshalJSONTo(out *jsontext.Encoder) error {
	return out.WriteToken(jsontext.String(DefaultTenant))
}

func (*Tenant) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	return CheckTenant(token.String())
}

// Millis is a duration as callers give it. One that they computed may have a fraction, which is dropped.
type Millis int64

// MillisOf drops what is less than a millisecond.
func MillisOf(d time.Duration) Millis { return Millis(d.Milliseconds()) }

// Duration is at most a hundred years. Callers say "for ever" with the largest number that they have.
func (m Millis) Duration() time.Duration {
	const most = 100 * 365 * 24 * 60 * 60 * 1000
	return time.Duration(min(max(m, -most), most)) * time.Millisecond
}

func (m *Millis) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != '0' {
		return fmt.Errorf("expected a number of milliseconds, but found %.40q", token.String())
	}
	number, _ := token.Int() // the nearest int64, also with an error
	*m = Millis(number)
	return nil
}

// Date is Unix milliseconds, written in UTC. It is 0 for null and for "", by which clients remove a date.
type Date int64

// DateOf gives 0 for the zero time.
func DateOf(t time.Time) Date {
	if t.IsZero() {
		return 0
	}
	return Date(t.UnixMilli())
}

// ParseDate reads an ISO 8601 time with an offset. Java leaves out seconds that are zero.
func ParseDate(text string) (Date, error) {
	if text == "" {
		return 0, nil
	}
	at, err := boundary.ParseDate(text)
	if err != nil {
		return 0, fmt.Errorf("expected a time such as 2030-01-31T09:00:00Z, but found %.40q", text)
	}
	if DateOf(at) == 0 {
		return 1, nil // it would count as no date
	}
	return DateOf(at), nil
}

// Time is the reverse of DateOf.
func (d Date) Time() time.Time {
	if d == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(d)).UTC()
}

func (d Date) MarshalJSONTo(out *jsontext.Encoder) error {
	if d == 0 {
		return out.WriteToken(jsontext.Null)
	}
	return out.WriteToken(jsontext.String(d.Time().Format("2006-01-02T15:04:05.000Z")))
}

func (d *Date) UnmarshalJSONFrom(in *jsontext.Decoder) (err error) {
	var text string
	if err = json.UnmarshalDecode(in, &text); err == nil {
		*d, err = ParseDate(text)
	}
	return err
}

// Unused is a request's field for something that newer versions of Camunda have and
// Belay lacks. Their clients send it unasked, so only a value that asks for something is refused.
type Unused struct{}

func (*Unused) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case "null", "false", "0", `""`:
		return nil
	}
	return fmt.Errorf("it is %.40s, but Belay does not have this feature; leave the field out", text)
}
