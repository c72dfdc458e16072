// Package excerpt shortens text for messages and tables.
package excerpt

// Clip keeps at most so many characters, and marks the cut.
func Clip(limit int, text string) string {
	for at := range text {
		if limit--; limit < 0 {
			return text[:at] + "…"
		}
	}
	return text
}
