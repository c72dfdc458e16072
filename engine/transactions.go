package engine

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strconv"

	"github.com/lib/pq"
	"go.opentelemetry.io/otel/trace"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/tracecontext"
)

// StartInTx is Start as a part of the application's transaction, which must be on
// the PostgreSQL database that the engine uses. The instance starts soon after
// the commit, exactly once, and not at all after a rollback.
//
// It returns the command's number, which the event carries if the command is refused
// after the commit. After an error, roll the transaction back.
func (e *Engine) StartInTx(ctx context.Context, tx *sql.Tx, n NewInstance) (command int64, _ error) {
	if n.Definition != 0 || len(n.StartBefore)+len(n.TerminateAfter) > 0 {
		return 0, refuse.Invalid("a start in a transaction cannot have Definition, StartBefore or TerminateAfter")
	}
	parent, state := traceArguments(ctx)
	return e.enqueue(ctx, tx, `SELECT belay_start($2, $1::text::json, $3, $4, $5, $6::text::text[], $7, $8)`, n.Variables,
		n.ProcessID, n.Version, n.BusinessID, n.IdempotencyKey, pq.StringArray(n.Tags), parent, state)
}

// PublishInTx is Publish as a part of the application's transaction; see StartInTx.
func (e *Engine) PublishInTx(ctx context.Context, tx *sql.Tx, m Message) (command int64, _ error) {
	parent, state := traceArguments(ctx)
	return e.enqueue(ctx, tx, `SELECT belay_publish($2, $3, $1::text::json, $4::text::interval, $5, $6, $7)`, m.Variables,
		m.Name, m.CorrelationKey, strconv.FormatInt(m.TimeToLive.Milliseconds(), 10)+" ms", m.ID, parent, state)
}

// traceArguments are null unless the context has a span.
func traceArguments(ctx context.Context) (parent, state sql.NullString) {
	if span := trace.SpanContextFromContext(ctx); span.IsValid() {
		parent.String, state.String = tracecontext.Headers(span)
		parent.Valid, state.Valid = true, state.String != ""
	}
	return parent, state
}

// CompleteInTx completes a job as a part of the application's transaction; see StartInTx.
// Only one transaction can do so for a job: any other gets AlreadyExists or NotFound.
func (e *Engine) CompleteInTx(ctx context.Context, tx *sql.Tx, job Key, variables Variables) (command int64, _ error) {
	return e.enqueue(ctx, tx, `SELECT belay_complete($2, $1::text::json)`, variables, int64(job))
}

var errNeedsPostgres = refuse.With(InvalidState,
	"commands in the application's transaction need PostgreSQL: this engine stores its data in SQLite, which has only one writer, and that is the engine")

func (e *Engine) enqueue(ctx context.Context, tx *sql.Tx, call string, variables Variables, args ...any) (command int64, _ error) {
	if e.config.Database == "" {
		return 0, errNeedsPostgres
	}
	variables, err := e.take(variables)
	if err != nil {
		return 0, err
	}
	err = tx.QueryRowContext(ctx, call, append([]any{string(variables.JSON())}, args...)...).Scan(&command)
	return command, explainSQL(err)
}

// sqlError is what the errors of lib/pq and of pgx have in common.
type sqlError interface {
	error
	SQLState() string
}

// explainSQL gives a code to the errors that Belay's SQL functions raise.
func explainSQL(err error) error {
	failure, ok := errors.AsType[sqlError](err)
	if !ok {
		return err
	}
	if failure.SQLState() == "42883" {
		return &api.Error{Code: InvalidState, Cause: err, Message: "the transaction is not on Belay's database, or its search_path lacks Belay's schema: " + err.Error()}
	}
	if code, ok := map[string]Code{"22023": InvalidArgument, "P0002": NotFound, "23505": AlreadyExists, "55000": InvalidState}[failure.SQLState()]; ok {
		return &api.Error{Code: code, Cause: err, Message: err.Error()}
	}
	return err
}

// HandleInTx is Handle for a function that writes to the engine's PostgreSQL database.
// What it writes through tx is committed together with the job's completion, so
// once for each job, however often that is delivered. Any error, a *BusinessError
// too, and a panic roll it back. The function must not end the transaction itself.
//
// Each running job takes one of db's connections, so Concurrency is 16 by default.
func HandleInTx[In, Out any](e *Engine, db *sql.DB, config HandlerConfig, do func(context.Context, *sql.Tx, In) (Out, error)) (*Handler, error) {
	if e.config.Database == "" {
		return nil, errNeedsPostgres
	}
	config.Concurrency = cmp.Or(config.Concurrency, 16)
	return handle[In, Out](e, config, func(ctx context.Context, job *ActivatedJob, in In) (Command, error) {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return nil, err
		}
		defer func() { _ = tx.Rollback() }() // too late after the commit, which is as intended
		out, err := do(ctx, tx, in)
		answer, err := answerOf(job, &out, err)
		if completion, completes := answer.(CompleteJob); completes && err == nil {
			return nil, e.commitCompletion(ctx, tx, completion)
		}
		return answer, err
	})
}

func (e *Engine) commitCompletion(ctx context.Context, tx *sql.Tx, c CompleteJob) error {
	_, err := e.CompleteInTx(ctx, tx, c.Job, c.Variables)
	if code := CodeOf(err); code == AlreadyExists || code == NotFound {
		err = tx.Rollback() // another delivery has done the job, or it has gone
	} else if err == nil {
		err = tx.Commit()
	}
	if err != nil {
		return err
	}
	// Whichever node applies it, the handler has room for another job. If this fails, that is only noticed later.
	_ = e.loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error {
		t.Dispatcher().Answered(c.Job)
		t.WatchInbox()
		return nil
	})
	return nil
}
