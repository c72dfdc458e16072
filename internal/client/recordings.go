package client

import (
	"context"
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/wire"
)

// Recordings reads a page of histories as they are stored.
func (c *Client) Recordings(ctx context.Context, q api.RecordingQuery) (page api.RecordingPage, err error) {
	err = c.Post(ctx, "/belay/v1/recordings/search", q, &page)
	return page, err
}

// RecordedFile is the content of the file that an api.RecordedDefinition names.
func (c *Client) RecordedFile(ctx context.Context, key api.Key) ([]byte, error) {
	var file wire.RecordedFile
	err := c.Get(ctx, fmt.Sprintf("/belay/v1/recordings/files/%d", key), &file)
	return file.Content, err
}
