package sqldb

import (
	"slices"
	"strconv"
)

// combined is one PostgreSQL statement for the rows of several bulks.
type combined struct {
	// isOpen is set during Together, and isLast from AboutToCommit on.
	isOpen, isLast bool
	query          []byte
	parts          int
	// data holds the arrays of all parts, each up to its end.
	data []byte
	ends []int
	// soon lists the bulks that are to be flushed before the next statement.
	soon []*Bulk
}

// maxCombinedBytes is the size from which another round trip costs nothing that matters.
const maxCombinedBytes = 1 << 20

// Together has the bulks that flush writes share a statement on PostgreSQL, and so a
// round trip. They take effect in no particular order, so no two may touch the same row.
func (c *Conn) Together(flush func() error) error {
	c.together.isOpen = true
	defer func() { c.together.isOpen = false }()
	if err := flush(); err != nil || c.together.isLast {
		return err
	}
	return c.sendTogether()
}

// AboutToCommit says that at most one Together is to come, whose statement Commit then sends.
func (c *Conn) AboutToCommit() error {
	err := c.Wait()
	c.together.isLast = true
	return err
}

// AddSoon adds a row to a bulk, and has that flushed before any other statement.
// On PostgreSQL, rows that are added one after the other so share a round trip.
func (c *Conn) AddSoon(b *Bulk, values ...any) error {
	if err := c.Wait(); err != nil {
		return err
	}
	if b.Add(values...); !c.db.Postgres {
		return b.Flush(c)
	}
	if !slices.Contains(c.together.soon, b) {
		c.together.soon = append(c.together.soon, b)
	}
	return nil
}

// combine adds a bulk's rows to the next statement.
func (c *Conn) combine(b *Bulk) error {
	if err := c.Wait(); err != nil {
		return err
	}
	s := c.together
	if s.add(b); !s.isOpen || len(s.data) > maxCombinedBytes {
		return c.sendTogether()
	}
	return nil
}

func (s *combined) add(b *Bulk) {
	if s.parts++; s.parts == 1 {
		s.query = append(s.query, "WITH"...)
	} else {
		s.query = append(s.query, ',')
	}
	s.query = append(strconv.AppendInt(append(s.query, " part"...), int64(s.parts), 10), " AS ("...)
	s.query = append(append(s.query, b.arrays...), ')')
	for column, field := range b.fields {
		s.data = appendArray(s.data, field.Type, b.values[column:], len(b.fields))
		s.ends = append(s.ends, len(s.data))
	}
}

func (c *Conn) sendTogether() error {
	parts, args := c.together.take()
	if parts == "" {
		return nil
	}
	return c.Exec(parts+"SELECT", args...)
}

// take gives the start of a statement, which a query must follow, or nothing. Its arguments last until the next add.
func (s *combined) take() (parts string, args []any) {
	for _, b := range s.soon {
		s.add(b)
	}
	s.dropSoon()
	if s.parts == 0 {
		return "", nil
	}
	args, from := make([]any, len(s.ends)), 0
	for i, end := range s.ends {
		args[i], from = s.data[from:end], end
	}
	parts = string(s.query) + " "
	s.reset()
	return parts, args
}

func (s *combined) dropSoon() {
	for _, b := range s.soon {
		b.Reset()
	}
	s.soon = s.soon[:0]
}

func (s *combined) reset() {
	s.query, s.parts, s.data, s.ends = s.query[:0], 0, s.data[:0], s.ends[:0]
	if cap(s.data) > 4*maxCombinedBytes {
		s.data = nil
	}
}
