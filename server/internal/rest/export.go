package rest

import (
	"bufio"
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

// export streams JSON Lines. Its last line says how it has ended, since the status has gone out by then.
func (a *service) export(c echo.Context) error {
	q, err := exportQuery(c)
	if err != nil {
		return err
	}
	stream := &lineStream{c: c}
	var note wire.ExportNote
	ctx := engine.WithProgress(c.Request().Context(), func(p api.Progress) {
		if note.Done, note.Total = p.Done, p.Total; p.Done < p.Total {
			_ = stream.send(note) // the next line fails too
		}
	})
	note.Cursor, err = a.engine.Export(ctx, q, func(line *api.ExportedInstance) error { return stream.add(line) })
	if err != nil && stream.out == nil {
		return err
	} else if err != nil {
		note.Problem = new(a.problemOf(err, c))
		note.Problem.Type, note.Problem.Instance = "about:blank", c.Request().URL.EscapedPath()
	}
	note.End = true
	return stream.send(note)
}

func exportQuery(c echo.Context) (q api.ExportQuery, err error) {
	skips := cmp.Or(c.QueryParam("skipExpired"), "false")
	q = api.ExportQuery{After: c.QueryParam("after"), ProcessID: c.QueryParam("processDefinitionId"), SkipExpired: skips == "true"}
	q.Limit, err = count("limit", c.QueryParam("limit"))
	return q, cmp.Or(err, checkOneOf("skipExpired", skips, "true", "false"))
}

// lineStream begins its answer with the first line, so that an early refusal still gets its status.
type lineStream struct {
	c   echo.Context
	out *bufio.Writer
}

func (s *lineStream) add(line any) error {
	if s.out == nil {
		header := s.c.Response().Header()
		header.Set(echo.HeaderContentType, "application/x-ndjson")
		header.Set(echo.HeaderCacheControl, "no-store")
		s.out = bufio.NewWriterSize(s.c.Response(), 32<<10)
	}
	// A line is made whole before any of it is sent.
	buffer := takeBuffer()
	defer returnBuffer(buffer)
	if err := json.MarshalWrite(buffer, line, leniently); err != nil {
		return err
	}
	buffer.WriteByte('\n')
	_, err := s.out.Write(buffer.Bytes())
	return err
}

func (s *lineStream) send(line any) error {
	if err := s.add(line); err != nil {
		return err
	}
	return cmp.Or(s.out.Flush(), flush(s.c))
}
