package persistence

import (
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

// StartSlot is the right to be a process's one running instance for a correlation key.
type StartSlot struct {
	Process        string
	CorrelationKey string
}

func (s StartSlot) args(more ...any) []any {
	return append([]any{s.Process, sqldb.Indexable(s.CorrelationKey)}, more...)
}

func (s StartSlot) lockName() string {
	return "start:" + string(MessageTopic(s.Process, s.CorrelationKey))
}

// slotRows gathers the rows of a message that starts several processes.
type slotRows struct{ taken, line *sqldb.Bulk }

func newSlotRows() slotRows {
	return slotRows{
		sqldb.Insert("belay_start_lock", text("process"), text("correlation_key")),
		sqldb.Upsert("belay_start_line", 3, text("process"), text("correlation_key"), integer("position")),
	}
}

// LockSlots locks the slots of some processes for a correlation key, and says which of them are taken.
func (tx *Tx) LockSlots(correlationKey string, processes ...string) (isTaken map[string]bool, _ error) {
	var names []string
	var args []any
	for _, process := range processes {
		slot := StartSlot{process, correlationKey}
		names, args = append(names, slot.lockName()), append(args, slot.args()...)
	}
	if err := tx.Lock(names...); err != nil {
		return nil, err
	}
	isTaken = map[string]bool{}
	return isTaken, tx.conn.QueryEach(`SELECT process FROM belay_start_lock WHERE process = ? AND correlation_key = ?`, args, func(scan sqldb.Scan) error {
		var process string
		err := scan(&process)
		isTaken[process] = true
		return err
	})
}

// TakeSlot takes a slot that LockSlots has found to be free.
func (tx *Tx) TakeSlot(slot StartSlot) error {
	return tx.conn.AddSoon(tx.store.slots.taken, slot.args()...)
}

// FreeSlot ends an instance's hold on a slot.
func (tx *Tx) FreeSlot(slot StartSlot) error {
	if err := tx.Lock(slot.lockName()); err != nil {
		return err
	}
	return tx.conn.Exec(`DELETE FROM belay_start_lock WHERE process = ? AND correlation_key = ?`, slot.args()...)
}

// JoinLine has a buffered message wait for a slot.
func (tx *Tx) JoinLine(slot StartSlot, position int64) error {
	return tx.conn.AddSoon(tx.store.slots.line, slot.args(position)...)
}

// LeaveLine takes the first message out of the line for a slot, or returns nil.
// One that has been deleted meanwhile has Expires 0.
func (tx *Tx) LeaveLine(slot StartSlot) (*Message, error) {
	if err := tx.Lock(slot.lockName()); err != nil {
		return nil, err
	}
	m := &Message{}
	found, err := tx.conn.Row(`SELECT position FROM belay_start_line WHERE process = ? AND correlation_key = ? ORDER BY position LIMIT 1`, slot.args(), &m.Position)
	if !found {
		return nil, err
	}
	if _, err := tx.conn.Row(`SELECT key, topic, name, expires, variables, actor, trace FROM belay_message WHERE position = ?`,
		sqldb.Args(m.Position), &m.Key, &m.Topic, &m.Name, &m.Expires, &m.Variables, &m.Actor, &m.Trace); err != nil {
		return nil, err
	}
	return m, tx.conn.Exec(`DELETE FROM belay_start_line WHERE process = ? AND correlation_key = ? AND position = ?`, slot.args(m.Position)...)
}

// StartEventFor is the event by which a message from LeaveLine starts the latest
// version of a process. It is nil if there is none, or if the message has
// expired or has reached that process meanwhile.
func (tx *Tx) StartEventFor(m *Message, process string, now int64) (*StartEvent, error) {
	if m.Expires <= now {
		return nil, nil
	}
	if err := tx.Lock(string(m.Topic)); err != nil {
		return nil, err
	}
	events, err := tx.startEvents(`process = ? AND type = ? AND name = ?
		AND NOT EXISTS (SELECT 1 FROM belay_message_use WHERE position = ? AND belay_message_use.process = ?)`, process, bpmn.MessageEvent, m.Name, m.Position, process)
	if len(events) == 0 {
		return nil, err
	}
	return &events[0], err
}
