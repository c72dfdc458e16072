package sqldb

import (
	"regexp"
	"slices"
)

// largeBlobBytes is the size from which a round trip costs less than PostgreSQL's parsing of the value in an array.
const largeBlobBytes = 64 << 10

func isLargeBlob(value any) bool {
	blob, _ := value.([]byte)
	return len(blob) >= largeBlobBytes
}

var arrayParameter = regexp.MustCompile(`(\?::\w+)\[\]`)

// sendLarge takes the rows with a large blob out of the bulk, and sends each to PostgreSQL by itself.
func (b *Bulk) sendLarge(c *Conn) error {
	if !slices.ContainsFunc(b.values, isLargeBlob) {
		return nil
	}
	var small []any
	single := arrayParameter.ReplaceAllString(b.arrays, "ARRAY[$1]")
	for row := range slices.Chunk(b.values, len(b.fields)) {
		if !slices.ContainsFunc(row, isLargeBlob) {
			small = append(small, row...)
		} else if err := c.Exec(single, row...); err != nil {
			return err
		}
	}
	b.values = small
	return nil
}
