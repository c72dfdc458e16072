// Package terminal makes users' text safe to print.
package terminal

import (
	"strconv"
	"strings"
	"unicode"
)

// Escape spells out, as Go does, the characters by which text could steer a terminal or forge a line.
func Escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
