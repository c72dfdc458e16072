package simulation

import (
	"context"
	"io"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// keepDocument stores a document of one or two pieces, reads it, deletes it, and reads it again.
func keepDocument(c *client) {
	id, content := c.tag, strings.Repeat(c.tag, pick(c.dice, 0, 1, 1, 1+(256<<10)/len(c.tag)))
	read := func(e *engine.Engine, ctx context.Context) ([]byte, error) {
		_, reader, err := e.OpenDocument(ctx, id)
		if err != nil {
			return nil, err
		}
		return io.ReadAll(reader)
	}
	_, stored := ask(c, func(e *engine.Engine, ctx context.Context) (api.Document, error) {
		return e.CreateDocument(ctx, id, api.DocumentMetadata{}, strings.NewReader(content))
	})
	switch got, err := ask(c, read); {
	case stored == nil && api.CodeOf(err) == api.NotFound, err == nil && string(got) != content:
		c.problem("lost: the document %s has %d of its %d bytes: %v", id, len(got), len(content), err)
	case stored != nil && !isUnknown(stored) && err == nil:
		c.problem("refused: the document %s shows, but was refused", id)
	}
	if tell(c, func(e *engine.Engine, ctx context.Context) error { return e.DeleteDocument(ctx, id) }) == nil {
		c.acknowledged[c.operation]++
		if _, err := ask(c, read); err == nil {
			c.problem("lost: the document %s shows after its deletion", id)
		}
	}
}
