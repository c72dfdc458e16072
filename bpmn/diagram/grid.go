package diagram

import (
	"math"
	"slices"
)

const (
	columnGap = 60
	rowGap    = 70
	// rowsTried bounds the search for a free row, which keeps layout linear.
	rowsTried = 8
)

// grid lays out one scope from left to right. A node's column is the length of
// the longest path to it. Each run of nodes that follow one another gets a row.
type grid struct {
	cells []*cell
	// byElement gives, for a boundary event, the cell of its host.
	byElement map[*element]*cell
	// rowStarts holds the first column in use in each row.
	rowStarts     []int
	columns, rows []span
}

type cell struct {
	*figure
	boundaries []*figure
	out        []*link
	// linked says that a link starts or ends here, and isTarget that one ends here.
	linked, isTarget bool
	column, row      int
	// entered and left record the search for loops.
	entered, left, hasRow bool
}

type link struct {
	*element
	// start is the figure that the link leaves: from's own, or a boundary event on it.
	start    *figure
	from, to *cell
	course   course
}

// course is the way that a link takes.
type course uint8

const (
	// detour keeps to the gaps between columns and rows.
	detour course = iota
	// loop is a detour that leads back.
	loop
	straight
	// branch goes down to the start of a row, and merge leaves the end of one.
	branch
	merge
)

type span struct{ start, size float64 }

func (s span) end() float64 { return s.start + s.size }

func newGrid(members []*element) *grid {
	g := &grid{byElement: map[*element]*cell{}}
	for _, e := range members {
		if e.host == nil {
			g.byElement[e] = &cell{figure: &figure{element: e, labelAbove: e.kind == gateway}}
			g.cells = append(g.cells, g.byElement[e])
		}
	}
	for _, e := range members {
		if host := g.byElement[e.host]; host != nil {
			// The event has a cell only to lend its links to the host's.
			f := &figure{element: e}
			host.boundaries = append(host.boundaries, f)
			g.byElement[e] = &cell{figure: f}
		}
	}
	return g
}

func (g *grid) link(e *element) {
	from, to := g.byElement[e.source], g.byElement[e.target]
	if from == nil || to == nil || to.host != nil {
		return
	}
	l := &link{element: e, start: from.figure, from: from, to: to, course: detour}
	if from.host != nil {
		l.from = g.byElement[from.host]
	}
	l.from.out = append(l.from.out, l)
	l.from.linked, to.linked, to.isTarget = true, true, true
}

// solve places the cells, whose sizes are set.
func (g *grid) solve() block {
	order := g.sort()
	for _, c := range order {
		for _, l := range c.out {
			switch {
			case l.course == loop:
			case l.kind == association:
				l.to.column = max(l.to.column, c.column)
			default:
				l.to.column = max(l.to.column, c.column+1)
			}
		}
	}
	for _, sourcesOnly := range []bool{true, false} {
		for _, c := range g.cells {
			if c.linked && !c.hasRow && (!sourcesOnly || !c.isTarget) {
				g.assignRows(c)
			}
		}
	}
	k := g.place(order)
	for _, c := range g.cells {
		k.figures = append(k.figures, c.figure)
		for i, f := range c.boundaries {
			x := c.bounds.x + c.bounds.w*(float64(i)+0.5)/float64(len(c.boundaries))
			f.bounds = boxAround(point{x, c.bounds.bottom()}, eventSize, eventSize)
			k.figures = append(k.figures, f)
		}
	}
	for _, c := range order {
		for _, l := range c.out {
			k.figures = append(k.figures, newConnection(l.element, slices.Compact(g.route(l))))
		}
	}
	return k
}

// sort finds the links that close loops, and returns the linked cells so that
// every other link leads forwards.
func (g *grid) sort() (order []*cell) {
	var visit func(*cell)
	visit = func(c *cell) {
		c.entered = true
		for _, l := range c.out {
			if !l.to.entered {
				visit(l.to)
			} else if !l.to.left {
				l.course = loop
			}
		}
		c.left = true
		order = append(order, c)
	}
	for _, startsOnly := range []bool{true, false} {
		for _, c := range g.cells {
			if c.linked && !c.entered && (!startsOnly || c.tag == "startEvent") {
				visit(c)
			}
		}
	}
	slices.Reverse(order)
	return order
}

// assignRows gives a row to first and to everything that it leads to. Branches
// are taken from right to left, so that the way down to each is clear of nodes.
func (g *grid) assignRows(first *cell) {
	run, _, pending := follow(first)
	g.fill(g.newRow(), run)
	for len(pending) > 0 {
		l := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if l.to.hasRow {
			continue
		}
		l.course = branch
		run, lastColumn, others := follow(l.to)
		g.fill(g.claimRow(l.from, lastColumn), run)
		pending = append(pending, others...)
	}
}

// follow returns the run of cells that starts at c, the last column that it
// needs, and the links that it passed by.
func follow(c *cell) (run []*cell, lastColumn int, others []*link) {
	for c != nil {
		run, lastColumn, c.hasRow = append(run, c), c.column, true
		var next *cell
		for _, l := range c.out {
			direct := l.start == c.figure && l.kind == sequenceFlow
			switch {
			case l.course == loop:
			case direct && next == nil && !l.to.hasRow:
				l.course, next = straight, l.to
			case direct && len(c.out) == 1:
				l.course, lastColumn = merge, l.to.column
			default:
				others = append(others, l)
			}
		}
		c = next
	}
	return run, lastColumn, others
}

func (g *grid) newRow() int {
	g.rowStarts = append(g.rowStarts, math.MaxInt)
	return len(g.rowStarts) - 1
}

// claimRow returns a row under c that is empty up to lastColumn, and keeps the
// way down to it free.
func (g *grid) claimRow(c *cell, lastColumn int) int {
	for row := c.row + 1; row < min(len(g.rowStarts), c.row+1+rowsTried); row++ {
		free := g.rowStarts[row] > lastColumn
		g.rowStarts[row] = min(g.rowStarts[row], c.column)
		if free {
			return row
		}
	}
	row := g.newRow()
	g.rowStarts[row] = c.column
	return row
}

func (g *grid) fill(row int, run []*cell) {
	g.rowStarts[row] = min(g.rowStarts[row], run[0].column)
	for _, c := range run {
		c.row = row
	}
}

// place centres the linked cells in their columns and rows. The others, such as
// event subprocesses, go underneath, where they widen no column.
func (g *grid) place(linked []*cell) (k block) {
	g.rows = make([]span, len(g.rowStarts))
	for _, c := range linked {
		for len(g.columns) <= c.column {
			g.columns = append(g.columns, span{})
		}
		g.columns[c.column].size = max(g.columns[c.column].size, c.bounds.w)
		g.rows[c.row].size = max(g.rows[c.row].size, c.bounds.h)
	}
	k.w, k.h = spread(g.columns, columnGap), spread(g.rows, rowGap)
	for _, c := range linked {
		column, row := g.columns[c.column], g.rows[c.row]
		c.bounds = boxAround(point{column.start + column.size/2, row.start + row.size/2}, c.bounds.w, c.bounds.h)
	}
	for _, c := range g.cells {
		if !c.linked {
			if k.h > 0 {
				c.bounds.y = k.h + rowGap
			}
			k.w, k.h = max(k.w, c.bounds.w), c.bounds.bottom()
		}
	}
	return k
}

// spread puts spans one after another and returns their whole length.
func spread(spans []span, gap float64) (length float64) {
	for i := range spans {
		if i > 0 {
			spans[i].start = length + gap
		}
		length = spans[i].end()
	}
	return length
}

func (g *grid) route(l *link) []point {
	from, to := l.start.bounds, l.to.bounds
	fromBelow := l.start.host != nil || l.start.kind == gateway || l.kind == association
	gap := g.columns[l.from.column].end() + columnGap/2
	switch {
	case l.course == straight, l.course == merge && l.from.row == l.to.row:
		return []point{from.east(), to.west()}
	case l.course == branch && l.to.column == l.from.column:
		return connect(from, to)
	case l.course == branch && fromBelow:
		return []point{from.south(), {from.south().x, to.west().y}, to.west()}
	case l.course == branch:
		return []point{from.east(), {gap, from.east().y}, {gap, to.west().y}, to.west()}
	case l.course == merge && l.to.kind == gateway && l.to.row == l.from.row-1:
		return []point{from.east(), {to.south().x, from.east().y}, to.south()}
	case l.course == merge:
		gap = g.columns[l.to.column].start - columnGap/2
		return []point{from.east(), {gap, from.east().y}, {gap, to.west().y}, to.west()}
	}
	above := g.rows[l.to.row].start - rowGap/4
	arrival := []point{{to.north().x, above}, to.north()}
	if l.start.host != nil {
		below := g.rows[l.from.row].end() + rowGap/2
		return append([]point{from.south(), {from.south().x, below}, {gap, below}, {gap, above}}, arrival...)
	}
	if l.from.row == l.to.row && l.from != l.to {
		return append([]point{from.north(), {from.north().x, above}}, arrival...)
	}
	return append([]point{from.east(), {gap, from.east().y}, {gap, above}}, arrival...)
}
