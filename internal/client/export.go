package client

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/progress"
	"github.com/belay-bpmn/belay/internal/wire"
)

// ExportedLine is a line of an export as it came, with its line break, and as it is read, but for its variables.
type ExportedLine struct {
	api.ExportedInstance
	Text []byte `json:"-"`
}

var withoutVariables = json.JoinOptions(jsontext.AllowDuplicateNames(true), json.WithUnmarshalers(
	json.UnmarshalFromFunc(func(d *jsontext.Decoder, _ *api.Variables) error { return d.SkipValue() })))

// Export is Engine.Export on the server. It has no time limit.
func (c *Client) Export(ctx context.Context, q api.ExportQuery, visit func(*ExportedLine) error) (cursor string, _ error) {
	query := url.Values{"after": {q.After}, "processDefinitionId": {q.ProcessID}, "limit": {strconv.Itoa(q.Limit)}, "skipExpired": {strconv.FormatBool(q.SkipExpired)}}
	response, err := c.open(ctx, http.MethodGet, "/belay/v1/export?"+query.Encode(), "", nil)
	if err != nil {
		return q.After, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		answer, _ := io.ReadAll(response.Body) // the status is enough
		return q.After, ReadAnswer(max(response.StatusCode, http.StatusMultipleChoices), answer, nil)
	}
	cursor = q.After
	for lines := bufio.NewReaderSize(response.Body, 64<<10); ; {
		var line ExportedLine
		var note wire.ExportNote
		if line.Text, err = lines.ReadBytes('\n'); err != nil {
			return cursor, fmt.Errorf("the export from %s broke off: %w", c.server.URL, err)
		}
		if err = json.Unmarshal(line.Text, &line.ExportedInstance, withoutVariables); err == nil && line.Key == 0 {
			err = json.Unmarshal(line.Text, &note)
		}
		switch {
		case err != nil:
			return cursor, fmt.Errorf("the server's answer is not what Belay would send: %w", err)
		case note.Problem != nil:
			return note.Cursor, (*Problem)(note.Problem)
		case note.End:
			return note.Cursor, nil
		case line.Key == 0:
			progress.Report(ctx, api.Progress{Stage: "Exporting", Done: note.Done, Total: note.Total})
		default:
			if err := visit(&line); err != nil {
				return cursor, err
			}
			cursor = line.Cursor
		}
	}
}
