package rest

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/internal/chunks"
	"github.com/belay-bpmn/belay/internal/room"
)

var jsonType = []string{echo.MIMEApplicationJSON}

func reply(c echo.Context, body any) error {
	return sendJSON(c, http.StatusOK, jsonType, body)
}

// replyNothing answers 204, unless there is an error.
func replyNothing(c echo.Context, err error) error {
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

// Text that is not UTF-8, as in a file's name, is mended rather than failing a
// command that was applied. Duplicate names cannot occur, and are costly to look for.
var leniently = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func sendJSON(c echo.Context, status int, contentType []string, body any) error {
	var buffer chunks.Buffer
	defer buffer.Release()
	if err := json.MarshalWrite(&buffer, body, leniently); err != nil {
		return err
	}
	return send(c, status, contentType, &buffer)
}

// answersKey gives the room for answers to a request that changes nothing, and so can be refused late.
const answersKey = "answers"

type content interface {
	io.WriterTo
	Len() int
}

func send(c echo.Context, status int, contentType []string, body content) error {
	if answers, ok := c.Get(answersKey).(*room.Room); ok {
		place := answers.Place()
		if !place.TryTake(body.Len()) {
			return room.Full() // waiting would hold the very memory that is lacking
		}
		defer place.Leave()
	}
	response := c.Response()
	header := response.Header()
	header[echo.HeaderContentType] = contentType
	header[echo.HeaderContentLength] = []string{strconv.Itoa(body.Len())}
	response.WriteHeader(status)
	_, err := body.WriteTo(response)
	return err
}

// flush sends what is buffered, and tells whether the connection took it.
func flush(c echo.Context) error {
	if err := http.NewResponseController(c.Response().Writer).Flush(); !errors.Is(err, http.ErrNotSupported) {
		return err
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// maxPooledBytes keeps one large request from holding its memory for ever.
const maxPooledBytes = 1 << 20

func takeBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

func returnBuffer(buffer *bytes.Buffer) {
	if buffer.Cap() <= maxPooledBytes {
		buffer.Reset()
		buffers.Put(buffer)
	}
}

// convert maps a list. An empty one is written as [].
func convert[From, To any](list []From, to func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = to(item)
	}
	return converted
}
