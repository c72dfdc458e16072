package rest

import (
	"cmp"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
)

func pathKey(c echo.Context) (engine.Key, error) {
	k, err := wire.ParseKey(c.Param("key"))
	if err != nil {
		return 0, refuse.Invalid("the key in the path: %v", err)
	}
	return engine.Key(k), nil
}

// count reads a query parameter that is 0 if it is absent.
func count(name, text string) (int, error) {
	number, err := strconv.Atoi(cmp.Or(text, "0"))
	if err != nil || number < 0 {
		return 0, refuse.Invalid("%s must be a whole number from 0 up, but is %.40q", name, text)
	}
	return number, nil
}

const defaultLimit, maxLimit = 1000, 10_000

func limitParameter(c echo.Context) (int, error) {
	limit, err := count("limit", c.QueryParam("limit"))
	if limit > maxLimit {
		return 0, refuse.Invalid("limit must be at most %d, but is %d", maxLimit, limit)
	}
	return cmp.Or(limit, defaultLimit), err
}

// parsePeriod gives the zero time for an end that is left out.
func parsePeriod(from, to string) (start, end time.Time, err error) {
	first, err := wire.ParseDate(from)
	if err != nil {
		return start, end, refuse.Invalid("from: %v", err)
	}
	last, err := wire.ParseDate(to)
	if err != nil {
		return start, end, refuse.Invalid("to: %v", err)
	}
	return first.Time(), last.Time(), nil
}
