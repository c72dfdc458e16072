package engine

import (
	"context"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// ForInterpreter gives limits, with their defaults, as a replay without an engine needs them.
func (l Limits) ForInterpreter() interpreter.Limits {
	_ = l.fill() // an engine refuses such limits when it opens
	return l.forInterpreter()
}

// maxMentions bounds how often a page of histories is searched.
const maxMentions = 1000

// Recordings reads a page of histories as they are stored, for a rehearsal. Like a search, the first
// page sees every command that was acknowledged. The later ones ask nothing of the loop that commits.
func (e *Engine) Recordings(ctx context.Context, q api.RecordingQuery) (page api.RecordingPage, err error) {
	if len(q.Mentions) > maxMentions {
		return page, refuse.Invalid("a query for recordings can mention at most %d texts", maxMentions)
	}
	read := e.loop.Read
	if q.Below == 0 {
		read = e.loop.Query
	}
	err = read(ctx, func(r persistence.Reader) (err error) {
		page, err = r.Recordings(q)
		return err
	})
	if err == nil && q.Below == 0 {
		page.At, err = e.Now(ctx)
	}
	return page, err
}

// RecordedFile is the content of the file that an api.RecordedDefinition names.
func (e *Engine) RecordedFile(ctx context.Context, key Key) (content []byte, err error) {
	err = e.loop.Read(ctx, func(r persistence.Reader) (err error) {
		if content, err = r.File(key); content == nil && err == nil {
			err = refuse.NotFound("no deployed file has the key %d", key)
		}
		return err
	})
	return content, err
}
