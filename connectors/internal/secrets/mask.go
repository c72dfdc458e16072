package secrets

import (
	"bytes"
	"encoding/base64"
	"html"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/transform"

	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/expressions"
)

// mask is one way in which a secret can come back, and what stands for it.
type mask struct{ text, label string }

// A text shorter than this turns up by chance. It is masked only as a word of its own, and not in files.
const distinctBytes = 8

// Hide has a value masked from now on, also in the encodings in which it is sent or echoed.
func (u *Use) Hide(value, label string) {
	for _, form := range formsOf(value) {
		if form != "" && !slices.ContainsFunc(u.masks, func(m mask) bool { return m.text == form }) {
			u.masks = append(u.masks, mask{form, label})
		}
	}
	slices.SortStableFunc(u.masks, func(a, b mask) int { return len(b.text) - len(a.text) })
}

func formsOf(value string) []string {
	forms := []string{value, base64.StdEncoding.EncodeToString([]byte(value))}
	if url.QueryEscape(value) == value {
		return forms // no encoding changes it
	}
	quoted, json := strconv.Quote(value), feel.Text([]feel.Value{value})
	json = json[len(`["`) : len(json)-len(`"]`)]
	forms = append(forms,
		strings.TrimSpace(value), quoted[1:len(quoted)-1], json, strings.ReplaceAll(json, "/", `\/`), html.EscapeString(value),
		url.QueryEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), url.PathEscape(value), (&url.URL{Path: value}).EscapedPath())
	// What is secret in a URL is mostly its path, which a server may echo alone.
	if address, err := url.Parse(value); err == nil && address.Host != "" && len(address.RequestURI()) >= 2*distinctBytes {
		forms = append(forms, address.RequestURI())
	}
	return forms
}

// HideBasic masks the header of basic authentication, in which no secret can be found by its text.
func (u *Use) HideBasic(username, password string) {
	u.Hide(base64.StdEncoding.EncodeToString([]byte(username+":"+password)), "***")
}

// Any reports whether there is anything to mask.
func (u *Use) Any() bool { return len(u.masks) > 0 }

// Mask replaces the secrets in a text.
func (u *Use) Mask(text string) string {
	var present []mask
	for _, m := range u.masks {
		if strings.Contains(text, m.text) {
			present = append(present, m)
		}
	}
	if len(present) == 0 {
		return text
	}
	var masked strings.Builder
	for at := 0; at < len(text); {
		i := slices.IndexFunc(present, func(m mask) bool {
			return strings.HasPrefix(text[at:], m.text) && (len(m.text) >= distinctBytes || !isInWord(text, at-1) && !isInWord(text, at+len(m.text)))
		})
		if i < 0 {
			masked.WriteByte(text[at])
			at++
		} else {
			masked.WriteString(present[i].label)
			at += len(present[i].text)
		}
	}
	return masked.String()
}

func isInWord(text string, at int) bool {
	return at >= 0 && at < len(text) && (text[at] >= '0' && text[at] <= '9' || text[at]|0x20 >= 'a' && text[at]|0x20 <= 'z')
}

// MaskValue is Mask for all that a value holds. It copies what it would change.
func (u *Use) MaskValue(v feel.Value) feel.Value {
	if !u.Any() {
		return v
	}
	switch v := v.(type) {
	case string:
		return u.Mask(v)
	case expressions.Number:
		if text := feel.Text(v); len(text) >= distinctBytes && u.Mask(text) != text {
			return u.Mask(text)
		}
	case []feel.Value:
		items := make([]feel.Value, len(v))
		for i, item := range v {
			items[i] = u.MaskValue(item)
		}
		return items
	case *feel.Context:
		c := feel.Object()
		for name, value := range v.All() {
			if len(name) >= distinctBytes {
				name = u.Mask(name)
			}
			c.Set(name, u.MaskValue(value))
		}
		return c
	}
	return v
}

// MaskFile is Mask for content of any length.
func (u *Use) MaskFile(content io.Reader) io.Reader {
	for _, m := range u.masks {
		if len(m.text) >= distinctBytes && len(m.text) <= longestInFile {
			content = transform.NewReader(content, replacer{old: []byte(m.text), label: m.label})
		}
	}
	return content
}

// longestInFile is what fits the buffer of a transform.Reader.
const longestInFile = 4000

type replacer struct {
	transform.NopResetter
	old   []byte
	label string
}

func (r replacer) Transform(to, from []byte, atEOF bool) (written, read int, _ error) {
	for {
		rest := from[read:]
		clean := bytes.Index(rest, r.old)
		found := clean >= 0
		if !found {
			if clean = len(rest); !atEOF {
				clean = max(clean-len(r.old)+1, 0) // the end may begin a secret
			}
		}
		n := copy(to[written:], rest[:clean])
		written, read = written+n, read+n
		switch {
		case n < clean || found && len(to)-written < len(r.label):
			return written, read, transform.ErrShortDst
		case !found && read < len(from):
			return written, read, transform.ErrShortSrc
		case !found:
			return written, read, nil
		}
		written, read = written+copy(to[written:], r.label), read+len(r.old)
	}
}
