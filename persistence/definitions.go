package persistence

import (
	"database/sql"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// MaxIDBytes bounds the id of a definition, and of a start event, so that it fits an index.
const MaxIDBytes = 255

// Definition is one deployed version of something in a file.
type Definition struct {
	Key        state.Key
	Kind       api.DefinitionKind
	ID         string
	Version    int
	VersionTag string
	Name       string
	// File is the key of the file's content; definitions from one file share it.
	File       state.Key
	FileName   string
	Checksum   string
	Deployment state.Key
	DeployedAt int64
	// Deleted is set on a definition that is kept only for the history of its instances.
	Deleted bool
}

const definitionColumns = `key, kind, id, version, version_tag, name, file, file_name, checksum, deployment, deployed, deleted`

const selectDefinitions = `SELECT ` + definitionColumns + ` FROM belay_definition WHERE `

func (r Reader) definitions(where string, args ...any) ([]*Definition, error) {
	var found []*Definition
	err := r.conn.Query(selectDefinitions+where, args, scanDefinition(&found))
	return found, err
}

func scanDefinition(list *[]*Definition) func(sqldb.Scan) error {
	return func(scan sqldb.Scan) error {
		d := &Definition{}
		*list = append(*list, d)
		return scan(&d.Key, &d.Kind, &d.ID, &d.Version, &d.VersionTag, &d.Name, &d.File, &d.FileName, &d.Checksum, &d.Deployment, &d.DeployedAt, &d.Deleted)
	}
}

func first(definitions []*Definition, err error) (*Definition, error) {
	if err != nil || len(definitions) == 0 {
		return nil, err
	}
	return definitions[0], nil
}

// Definition is the definition with this key, deleted or not; nil if there is none.
func (r Reader) Definition(key state.Key) (*Definition, error) {
	return first(r.definitions(`key = ?`, key))
}

// Deployed lists the definitions that a deployment added.
func (r Reader) Deployed(deployment state.Key) ([]*Definition, error) {
	return r.definitions(`deployment = ? ORDER BY key`, deployment)
}

// FromFileOf lists the definitions that share a file with one, itself included.
func (r Reader) FromFileOf(d *Definition) ([]*Definition, error) {
	return r.definitions(`deployment = ? AND file = ? ORDER BY key`, d.Deployment, d.File)
}

// Choice picks a version. At most one of its last four fields is set; with none it picks the latest.
type Choice struct {
	Kind       api.DefinitionKind
	ID         string
	Version    int
	VersionTag string
	Deployment state.Key
	// Except picks the latest but for the one with this key.
	Except state.Key
}

// Choose finds a definition that has not been deleted, or returns nil.
func (r Reader) Choose(c Choice) (*Definition, error) {
	where, args := `kind = ? AND id = ? AND deleted = 0`, []any{c.Kind, c.ID}
	switch {
	case c.Version != 0:
		where, args = where+` AND version = ?`, append(args, c.Version)
	case c.VersionTag != "":
		where, args = where+` AND version_tag = ?`, append(args, c.VersionTag)
	case c.Deployment != 0:
		where, args = where+` AND deployment = ?`, append(args, c.Deployment)
	case c.Except != 0:
		where, args = where+` AND key <> ?`, append(args, c.Except)
	}
	return first(r.definitions(where+` ORDER BY version DESC LIMIT 1`, args...))
}

// Latest is Choose for the kinds and ids of several. It keeps their order, and leaves out those that have no version.
func (r Reader) Latest(of []Definition) (found []*Definition, _ error) {
	var args []any
	for _, d := range of {
		args = append(args, string(d.Kind), d.ID)
	}
	err := r.conn.QueryEach(selectDefinitions+`kind = ? AND id = ? AND deleted = 0 ORDER BY version DESC LIMIT 1`, args, scanDefinition(&found))
	return found, err
}

// ChangeCatalog comes before any change to the definitions. It makes such
// changes take turns, and tells every node to forget what it knows.
func (tx *Tx) ChangeCatalog() error {
	_, err := tx.conn.Row(`UPDATE belay_setting SET value = value + 1 WHERE name = 'catalog' RETURNING value`, nil, &tx.CatalogVersion)
	return err
}

// StartEvent is an event by which the latest version of a process starts.
type StartEvent struct {
	Process    string
	Element    string
	Definition state.Key
	Type       bpmn.EventType
	// Name is that of the message or signal.
	Name string
	// Due, Anchor and Left are a timer's next firing.
	Due    sql.NullInt64
	Anchor int64
	Left   int
}

// SetStartEvents replaces the start events of some processes, which it is given by their ids.
func (tx *Tx) SetStartEvents(byProcess map[string][]StartEvent) error {
	old := sqldb.Delete("belay_start_event", text("process"))
	added := sqldb.Insert("belay_start_event", text("process"), text("element"), integer("definition"), text("type"), text("name"), integer("due"), integer("anchor"), integer("remaining"))
	for _, process := range slices.Sorted(maps.Keys(byProcess)) {
		old.Add(process)
		for _, e := range byProcess[process] {
			due, _ := e.Due.Value() // which never fails
			added.Add(process, e.Element, int64(e.Definition), string(e.Type), sqldb.Indexable(e.Name), due, e.Anchor, int64(e.Left))
		}
	}
	if err := old.Flush(tx.conn); err != nil {
		return err
	}
	return added.Flush(tx.conn)
}

func (r Reader) startEvents(where string, args ...any) ([]StartEvent, error) {
	var events []StartEvent
	err := r.conn.Query(`SELECT process, element, definition, type, name, due, anchor, remaining FROM belay_start_event WHERE `+where, args, func(scan sqldb.Scan) error {
		var e StartEvent
		err := scan(&e.Process, &e.Element, &e.Definition, &e.Type, &e.Name, &e.Due, &e.Anchor, &e.Left)
		events = append(events, e)
		return err
	})
	return events, err
}

// StartEvents lists the start events of a type and name. Conditional ones have an empty name.
func (r Reader) StartEvents(t bpmn.EventType, name string) ([]StartEvent, error) {
	return r.startEvents(`type = ? AND name = ? ORDER BY process, element`, t, sqldb.Indexable(name))
}

// DueStartTimers locks and lists start timers that are due.
func (tx *Tx) DueStartTimers(now int64, limit int) ([]StartEvent, error) {
	return tx.startEvents(`due <= ? ORDER BY due LIMIT ?`+tx.store.db.ForUpdate(true), now, limit)
}

// Reschedule stores a start timer's next firing.
func (tx *Tx) Reschedule(e StartEvent) error {
	return tx.conn.Exec(`UPDATE belay_start_event SET due = ?, anchor = ?, remaining = ? WHERE process = ? AND element = ?`, e.Due, e.Anchor, e.Left, e.Process, e.Element)
}
