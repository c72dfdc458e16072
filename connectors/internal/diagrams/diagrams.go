// Package diagrams reads deployed processes back from an engine, and keeps those that were used last.
package diagrams

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/joined"
	"github.com/belay-bpmn/belay/connectors/internal/secrets"
	"github.com/belay-bpmn/belay/engine"
)

// maxNodes bounds the memory of the cache, by the elements of its processes.
const maxNodes = 50_000

// Element is a node, with what is worked out once for it.
type Element struct {
	*bpmn.Node
	// Secrets says where its input mappings name secrets.
	Secrets *secrets.Inputs
	// URL is nil unless they join a url from parts.
	URL *joined.URL
}

type process map[string]Element

// Cache is for any number of goroutines.
type Cache struct {
	Engine *engine.Engine

	reading   singleflight.Group
	mutex     sync.RWMutex
	processes map[api.Key]process
	nodes     int
}

// Element finds an element of a process definition.
func (c *Cache) Element(ctx context.Context, definition api.Key, id string) (Element, error) {
	c.mutex.RLock()
	p := c.processes[definition]
	c.mutex.RUnlock()
	if p == nil {
		// Those who ask together share one reading, which the first must not be able to end.
		read, err, _ := c.reading.Do(fmt.Sprint(definition), func() (any, error) { return c.read(context.WithoutCancel(ctx), definition) })
		if err != nil {
			return Element{}, err
		}
		p = read.(process)
	}
	if p[id].Node == nil {
		return Element{}, fmt.Errorf("the process definition %d has no element %q", definition, id)
	}
	return p[id], nil
}

func (c *Cache) read(ctx context.Context, definition api.Key) (process, error) {
	graph, err := c.Engine.Graph(ctx, definition)
	if err != nil {
		return nil, err
	}
	p := process{}
	for id, node := range graph.Nodes {
		p[id] = Element{node, secrets.InInputs(node.Inputs), joined.InInputs(node.Inputs)}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.nodes += len(p); c.processes == nil || c.nodes > maxNodes {
		c.processes, c.nodes = map[api.Key]process{}, len(p)
	}
	c.processes[definition] = p
	return p, nil
}
