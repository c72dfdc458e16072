package export

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"github.com/belay-bpmn/belay/internal/refuse"
)

// cursor is a place in the order of endings. People keep its text for long: another form needs another first letter.
type cursor struct {
	// number is that of the latest instance, or 0 before the first, and mark that of its page.
	number, mark int64
	// steps is how many of that instance's steps have been exported, or 0 if all of it has.
	steps int64
	// An instance is not owed to this reader if it had expired before the reader began: if it ended by the time forgoneBy,
	// and has a number up to forgoneUpTo. The time alone would cover later instances too, once a clock has gone back.
	forgoneBy, forgoneUpTo int64
	// filter is the checksum of the process id.
	filter int64
}

func (c *cursor) fields() []*int64 {
	return []*int64{&c.number, &c.mark, &c.steps, &c.forgoneBy, &c.forgoneUpTo, &c.filter}
}

func filterOf(processID string) int64 { return int64(crc32.ChecksumIEEE([]byte(processID))) }

// String begins with a checksum, since a mistyped number would lead elsewhere, and before
// that with a letter, since a command line would take a dash for a flag.
func (c cursor) String() string {
	text := make([]byte, crc32.Size, 48)
	for _, field := range c.fields() {
		text = binary.AppendVarint(text, *field)
	}
	binary.BigEndian.PutUint32(text, crc32.ChecksumIEEE(text[crc32.Size:]))
	return "c" + base64.RawURLEncoding.EncodeToString(text)
}

func parseCursor(given, processID string) (c cursor, _ error) {
	text, _ := base64.RawURLEncoding.DecodeString(given[1:]) // the comparison below notices any fault
	text = text[min(len(text), crc32.Size):]
	for _, field := range c.fields() {
		value, size := binary.Varint(text)
		*field, text = value, text[max(size, 0):]
	}
	switch {
	case c.String() != given:
		return c, refuse.Invalid("%.80q is not a cursor that an export has given", given)
	case c.filter != filterOf(processID):
		return c, refuse.Invalid("the cursor is from an export with another choice of process, so going on from it would leave instances out")
	}
	return c, nil
}
