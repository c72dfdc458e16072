package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// request is one visit to a page. It is also the dot of the page's template.
type request struct {
	*console
	http  echo.Context
	ctx   context.Context
	query url.Values
	// posted is what a form sent, and Problem why its action failed.
	posted  url.Values
	Problem error

	Now   time.Time
	Actor string
	// CanWrite is set if the caller may post this page's forms.
	CanWrite bool
	// Live has the page fetch itself again and again.
	Live bool
	View any
	// hasFailedSince is set by a page that shows an incident which is newer than its notice.
	hasFailedSince bool
}

// stay is the address by which an action has its page shown again, with what was typed.
const stay = ""

// elsewhere is the error by which a page sends its visitor to another address.
type elsewhere string

func (e elsewhere) Error() string { return "see " + string(e) }

func (c *console) serve(context echo.Context, p page) (err error) {
	ctx := context.Request().Context()
	r := &request{console: c, http: context, ctx: ctx, query: context.QueryParams(), Actor: access.Actor(ctx), CanWrite: access.May(ctx, needsOf(p.path).post)}
	r.Now, err = c.engine.Now(ctx)
	if err == nil && context.Request().Method == http.MethodPost {
		var next string
		if next, r.Problem = r.act(p); r.Problem == nil && next != stay {
			return r.goTo(r.dated(next))
		}
	}
	leave, gone := r.takeTurn()
	if gone != nil {
		return nil //nolint:nilerr // nobody is there to be told
	}
	defer leave()
	context.Response().Before(leave)
	if err == nil {
		r.View, err = p.show(r)
	}
	if context.Response().Committed { // the page has sent a file instead
		return err
	}
	if next, ok := errors.AsType[elsewhere](err); ok {
		return context.Redirect(http.StatusSeeOther, string(next))
	}
	if err != nil {
		r.Live, r.View = false, err
		return r.render("error", err)
	}
	r.Live = r.Live && (r.Problem == nil || r.isScripted())
	return r.render(p.template, r.Problem)
}

// isScripted reports whether send.js has sent the form, and stays on its page until it has the answer.
func (r *request) isScripted() bool { return r.http.Request().Header.Get("Belay-Sent-By") == "script" }

// goTo answers an action that has succeeded. A script must learn that before the next page is asked for, which may fail.
func (r *request) goTo(next string) error {
	if !r.isScripted() {
		return r.http.Redirect(http.StatusSeeOther, next)
	}
	r.http.Response().Header().Set("Location", next)
	return r.http.NoContent(http.StatusNoContent)
}

func (r *request) act(p page) (string, error) {
	limit, request := int64(r.engine.Limits().MaxRequestBytes), r.http.Request()
	request.Body = http.MaxBytesReader(r.http.Response(), request.Body, limit)
	err := request.ParseForm()
	if err == nil {
		err = request.ParseMultipartForm(limit)
	}
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return "", refuse.Invalid("that is more than one request may hold (the limit MaxRequestBytes is %d)", limit)
	} else if refuse.Is(err) {
		return "", err
	} else if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return "", refuse.Invalid("the form cannot be read: %v", err)
	}
	r.posted = request.PostForm
	action := p.actions[r.posted.Get("do")]
	if action == nil {
		return "", refuse.Invalid("this page has no action %q", r.posted.Get("do"))
	}
	return action(r)
}

// parseKey gives 0, which names nothing, for text that is no key.
func parseKey(text string) engine.Key {
	key, err := strconv.ParseUint(text, 10, 53)
	if err != nil {
		return 0
	}
	return engine.Key(key)
}

// key is the one in the page's path.
func (r *request) key() engine.Key { return parseKey(r.http.Param("key")) }
