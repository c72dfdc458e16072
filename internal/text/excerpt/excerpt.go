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

// Brief is Clip for one of so many messages that they do not fit in memory in full.
func Brief(message string) string { return Clip(200, message) }
