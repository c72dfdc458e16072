package search

import (
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

const (
	// maxPaths bounds those of a definition, which stay as long as its nodes. Instances on other paths get rows.
	maxPaths = 64
	// maxPackedChanges keeps a path, and the row that each of its steps must read, small.
	maxPackedChanges = 256
	// maxPackedBytes, of values, keeps a row below the size from which PostgreSQL compresses it.
	maxPackedBytes = 1500
	// maxWidth keeps a number within PostgreSQL's integer.
	maxWidth = 9
	// maxKnownDefinitions bounds what a packer remembers.
	maxKnownDefinitions = 4096
)

// packer is the part of a Writer that packs; see packed.go.
type packer struct {
	row                  row
	packed, paths, steps *target
	// known holds the stored paths of some definitions.
	known map[state.Key][]int64

	// The rest is about the instance at hand. root is nil unless it is packed.
	root    *state.Element
	path    []step
	numbers []int64
	workers string
	// values holds those of variables, each followed by its fingerprint.
	values    []byte
	variables []*state.Variable
	text      []byte
}

// step is a row of belay_path_step.
type step struct {
	kind           stepKind
	step, owner    state.Key
	node, via      int64
	name           string
	retries, place int
}

// holds reports whether the row of an entity is packed.
func (p *packer) holds(entity state.Entity) bool {
	if v, is := entity.(*state.Variable); is {
		return p.root != nil && slices.Contains(p.variables, v)
	}
	return p.root != nil && p.isStep(entity)
}

func (p *packer) isStep(entity state.Entity) bool {
	switch e := entity.(type) {
	case *state.Element:
		return e.Entered && e.Phase == state.Completed && e.Process == nil && e.Instance == p.root && isWithinBlock(e.Key, p.root.Key)
	case *state.Job:
		return isPlainJob(e) && isASCII(e.Worker) && e.Element.Instance == p.root && isWithinBlock(e.Key, p.root.Key)
	case *state.Variable:
		return !e.Hidden && e.Element.Instance == p.root && isWithinBlock(e.Key, p.root.Key)
	}
	return false
}

// isASCII is true of text whose characters any database counts as Go counts its bytes.
func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// MayPack reports whether a root instance with so many changes, all of them new, is likely to take a path that is stored.
func (w *Writer) MayPack(definition state.Key, changes int) bool {
	return changes <= maxPackedChanges && len(w.packer.known[definition]) > 0
}

// KnowsPathsOf reports whether the stored paths of a definition need not be read.
func (w *Writer) KnowsPathsOf(definition state.Key) bool {
	_, knows := w.packer.known[definition]
	return knows
}

// pack comes before the rows of a root instance's changes are made, and packs those that it can. Variables with a chosen name need rows.
func (p *packer) pack(c *sqldb.Conn, changes []state.Change, chosen []string) error {
	p.root = nil
	if len(changes) == 0 || len(changes) > maxPackedChanges || !changes[0].New {
		return nil
	}
	root, _ := changes[0].Entity.(*state.Element)
	if root == nil || root.ScopeKey != 0 || !root.Ended() {
		return nil
	}
	p.root = root
	width := p.walk(changes, chosen)
	if width == 0 {
		p.root = nil
		return nil
	}
	path, isStored, err := p.storePath(c)
	if !isStored {
		p.root = nil
		return err
	}
	p.text = p.text[:0]
	for _, n := range p.numbers {
		p.text = append(p.text, "000000000"[:width]...)
		for at := len(p.text) - 1; n > 0; at, n = at-1, n/10 {
			p.text[at] += byte(n % 10)
		}
	}
	r := p.row.key("key", root.Key).number("path", path).number("began", root.StartedAt).number("width", int64(width))
	r.text("numbers", string(p.text)).text("workers", p.workers).text("variables", string(p.values)).addTo(p.packed)
	return nil
}

// walk finds the path and its numbers. It returns their width, or 0 if they cannot be packed.
func (p *packer) walk(changes []state.Change, chosen []string) (width int) {
	clear(p.variables)
	p.path, p.numbers, p.workers, p.values, p.variables = p.path[:0], p.numbers[:0], "", p.values[:0], p.variables[:0]
	first, began := p.root.Key, p.root.StartedAt
	for _, change := range changes {
		if !p.isStep(change.Entity) {
			continue
		}
		switch e := change.Entity.(type) {
		case *state.Element:
			p.path = append(p.path, step{step: e.Key - first, owner: e.ScopeKey - first, node: nodeOf(e), via: viaOf(e), place: len(p.numbers)})
			p.numbers = append(p.numbers, e.StartedAt-began, e.EndedAt-began)
		case *state.Job:
			at := strings.Index(p.workers, e.Worker)
			if at < 0 {
				at, p.workers = len(p.workers), p.workers+e.Worker
			}
			p.path = append(p.path, step{jobStep, e.Key - first, e.ElementKey - first, nodeOf(e.Element), 0, e.Type, e.Retries, len(p.numbers)})
			p.numbers = append(p.numbers, e.CreatedAt-began, e.UpdatedAt-began, int64(at), int64(len(e.Worker)))
		case *state.Variable:
			p.path = append(p.path, step{kind: variableStep, step: e.Key - first, owner: e.ElementKey - first, name: e.Name, place: len(p.numbers)})
			p.addValue(e, chosen)
		}
	}
	if len(p.path) == 0 || slices.Min(p.numbers) < 0 { // a clock may go back
		return 0
	}
	if width = len(strconv.AppendInt(p.text[:0], slices.Max(p.numbers), 10)); width > maxWidth {
		return 0
	}
	return width
}

func (p *packer) addValue(v *state.Variable, chosen []string) {
	if len(p.values)+v.Size() <= maxPackedBytes && !slices.Contains(chosen, v.Name) {
		if value, fingerprint := ValueColumns(startOf(v)); isASCII(value) {
			p.numbers = append(p.numbers, int64(len(p.values)), int64(len(value)), int64(len(fingerprint)))
			p.values, p.variables = append(append(p.values, value...), fingerprint...), append(p.variables, v)
			return
		}
	}
	p.numbers = append(p.numbers, 0, 0, 0)
}

// storePath stores the path if it is new, and its definition has room for another.
func (p *packer) storePath(c *sqldb.Conn) (path int64, isStored bool, err error) {
	p.text = p.text[:0]
	for _, s := range p.path {
		for _, n := range [...]int64{int64(s.kind), int64(s.step), int64(s.owner), s.node, s.via, int64(s.retries), int64(len(s.name))} {
			p.text = binary.AppendVarint(p.text, n)
		}
		p.text = append(p.text, s.name...)
	}
	definition := p.root.Definition
	path = hash(uint64(definition), p.text)
	known, isKnown := p.known[definition]
	if !isKnown {
		if known, err = p.loadPaths(c, definition); err != nil {
			return 0, false, err
		}
	}
	if isStored = slices.Contains(known, path); isStored || len(known) >= maxPaths {
		return path, isStored, nil
	}
	p.known[definition] = append(known, path)
	p.row.key("definition", definition).number("path", path).addTo(p.paths)
	for _, s := range p.path {
		r := p.row.number("path", path).number("kind", int64(s.kind)).key("step", s.step).key("owner", s.owner).number("node", s.node).number("via", s.via).orNull()
		r.text("name", s.name).number("retries", int64(s.retries)).number("place", int64(s.place)).addTo(p.steps)
	}
	return path, true, nil
}

func (p *packer) loadPaths(c *sqldb.Conn, definition state.Key) (known []int64, err error) {
	if len(p.known) >= maxKnownDefinitions {
		// Those that are forgotten must be found in the table.
		if err := errors.Join(p.paths.flush(c), p.steps.flush(c)); err != nil {
			return nil, err
		}
		clear(p.known)
	}
	known, err = sqldb.Column[int64](c, `SELECT path FROM belay_path WHERE definition = ?`, definition)
	p.known[definition] = known
	return known, err
}
