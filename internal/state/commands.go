package state

import (
	"cmp"
	"fmt"
)

// Command is what one command has recorded.
type Command struct {
	At int64
	// Records have their entities as they were then, with no links to others.
	Records []Record
	Stored  []byte
}

// StartOf is the time at which a history begins.
func StartOf(records []byte) int64 {
	if len(records) == 0 {
		return 0
	}
	c := codec{buf: records[1:], reading: true}
	return c.varint(0)
}

// NextCommand reads the first command of the stored records that follow on a
// state, and gives the rest of them. It does not apply the command.
// Its Records take the place of those in room.
func (s *State) NextCommand(records []byte, room []Record) (command Command, rest []byte, err error) {
	command.Records = room[:0]
	c, latest := codec{buf: records, reading: true, root: s.key}, map[Key]Entity{}
	for len(c.buf) > 0 && (Intent(c.buf[0]) != timeSet || len(c.buf) == len(records)) {
		intent := Intent(c.buf[0])
		c.buf = c.buf[1:]
		switch entity := intent.blank(); {
		case intent == timeSet:
			c.now = c.varint(0)
		case intent == actorSet:
			c.actor = c.string("")
		case intent == keysUsed:
			c.varint(0)
		case entity == nil:
			c.fail()
		default:
			start := c.buf
			if c.read(intent, entity); c.isBrief && !c.broken {
				if c.buf = start; !inherit(entity, cmp.Or(latest[entity.key()], s.known(entity))) {
					c.fail()
				}
				c.read(intent, entity)
			}
			if intent.isForElement() || intent.isForJob() {
				latest[entity.key()] = entity
			}
			command.Records = append(command.Records, Record{intent, c.now, entity, c.actor})
		}
	}
	if c.broken || len(command.Records) == 0 {
		return command, nil, fmt.Errorf("instance %d: a stored record is damaged", s.key)
	}
	command.At, command.Stored = c.now, records[:len(records)-len(c.buf)]
	return command, c.buf, nil
}
