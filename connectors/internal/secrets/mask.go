package secrets

import (
	"bytes"
	"encoding/base64"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/expressions"
)

// mask is one way in which a secret can come back, and what stands for it.
type mask struct {
	text, label string
	// isCommon says that the text is part of other words and numbers by chance. To mask it there would spoil a result, and give it away.
	isCommon bool
}

const (
	// distinctBytes is the length from which no text is common, and leastDistinctBytes that below which all are.
	distinctBytes, leastDistinctBytes = 8, 4
	// longestEscape is that of \u0020.
	longestEscape = 6
)

var (
	wordOrNumber = regexp.MustCompile(`^(\pL+|\d+)$`)
	endsInEscape = regexp.MustCompile(`(%[[:xdigit:]]{2}|\\[nrtbf]|\\u[[:xdigit:]]{4})$`)
)

// Hide has a value masked from now on, also in the encodings in which it is sent or echoed.
func (u *Use) Hide(value, label string) {
	for _, form := range formsOf(value) {
		u.add(form, label)
	}
}

func (u *Use) add(text, label string) {
	if text == "" || slices.ContainsFunc(u.masks, func(m mask) bool { return m.text == text }) {
		return
	}
	u.masks = append(u.masks, mask{text, label, len(text) < leastDistinctBytes || len(text) < distinctBytes && wordOrNumber.MatchString(text)})
	slices.SortStableFunc(u.masks, func(a, b mask) int { return len(b.text) - len(a.text) })
}

// HideEncoded has the secrets so far masked in one more encoding.
func (u *Use) HideEncoded(encode func(string) string) {
	for _, m := range slices.Clone(u.masks) {
		u.add(encode(m.text), m.label)
	}
}

// hideAsSent masks a common value inside the words that a text, which is to be sent, makes it a part of.
func (u *Use) hideAsSent(before, value, after, label string) {
	from, to := len(before), 0
	for isInWord(before, from-1) {
		from--
	}
	for isInWord(after, to) {
		to++
	}
	if len(value) < distinctBytes {
		u.add(before[from:]+value+after[:to], before[from:]+label+after[:to])
	}
}

// MaskInsideWords is for an error, where a secret that is kept out counts for more than a word that is kept whole.
func (u *Use) MaskInsideWords() { u.masksInsideWords = true }

// forHTMLInJSON escapes as Go's servers do.
var forHTMLInJSON = strings.NewReplacer("&", `\u0026`, "<", `\u003c`, ">", `\u003e`)

func formsOf(value string) []string {
	forms := []string{value, base64.StdEncoding.EncodeToString([]byte(value))}
	if url.QueryEscape(value) == value {
		return forms // no encoding changes it
	}
	quoted, json := strconv.Quote(value), feel.Text([]feel.Value{value})
	json = json[len(`["`) : len(json)-len(`"]`)]
	ascii := strconv.QuoteToASCII(json)
	forms = append(forms, forHTMLInJSON.Replace(json), strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(ascii[1:len(ascii)-1]),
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
	return u.maskWith(text, func(m *mask) bool {
		m.isCommon = m.isCommon && (!u.masksInsideWords || len(m.text) < leastDistinctBytes)
		return true
	})
}

// maskWith uses the masks that choose accepts. It may change the copy that it is given.
func (u *Use) maskWith(text string, choose func(*mask) bool) string {
	var present []mask
	for i := range u.masks {
		if strings.Contains(text, u.masks[i].text) {
			if m := u.masks[i]; choose(&m) {
				present = append(present, m)
			}
		}
	}
	if len(present) == 0 {
		return text
	}
	var masked bytes.Buffer
	maskBetween(&masked, text, 0, len(text), present)
	return masked.String()
}

// maskBetween writes a part of a text. It gives the end of that, which is later if a secret reaches beyond it.
func maskBetween(masked *bytes.Buffer, text string, from, to int, masks []mask) int {
	next := make([]int, len(masks))
	for i, m := range masks {
		next[i] = m.find(text, from)
	}
	for from < to {
		first, at := 0, to
		for i, m := range masks {
			if next[i] < from {
				next[i] = m.find(text, from)
			}
			if next[i] < at {
				first, at = i, next[i]
			}
		}
		masked.WriteString(text[from:at])
		if from = at; at < to {
			masked.WriteString(masks[first].label)
			from += len(masks[first].text)
		}
	}
	return from
}

// find gives the next place of the secret, or the end of the text.
func (m mask) find(text string, from int) int {
	for ; ; from++ {
		i := strings.Index(text[from:], m.text)
		if i < 0 {
			return len(text)
		}
		from += i
		if !m.isCommon || !isInWord(text, from+len(m.text)) && (!isInWord(text, from-1) || endsInEscape.MatchString(text[max(from-longestEscape, 0):from])) {
			return from
		}
	}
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
		if text := feel.Text(v); len(text) >= leastDistinctBytes && u.Mask(text) != text {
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
			// A name such as body must stay, whatever a secret is.
			c.Set(u.maskWith(name, func(m *mask) bool { return !m.isCommon }), u.MaskValue(value))
		}
		return c
	}
	return v
}
