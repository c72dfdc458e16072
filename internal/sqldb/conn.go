package sqldb

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/internal/seam"
)

// maxStatements bounds the prepared statements of a connection; searches make ever new ones.
const maxStatements = 256

// Conn is a connection inside a transaction. It prepares each statement once.
type Conn struct {
	// lanes lists those that the present read has entered.
	lanes []Lane

	db         *DB
	isWriter   bool
	pool       chan *Conn
	ctx        context.Context
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	direct     map[string]driver.Stmt
	// plannedAt is when PostgreSQL last forgot its plans.
	plannedAt time.Time
	// preparedAs holds the queries that the session has prepared under a name.
	preparedAs map[string]string
	// premise is set until a transaction that has one is really begun.
	premise Premise
	// together gathers the bulks that share a statement.
	together *combined
	// named is room for the arguments of execDirectly.
	named []driver.NamedValue
	// behind gets the outcome of the work that Behind has started, and failed keeps it.
	behind chan error
	failed error
}

// DB is the connection's database.
func (c *Conn) DB() *DB { return c.db }

func (c *Conn) connect() (err error) {
	if len(c.statements) > maxStatements {
		c.closeStatements()
	}
	if c.conn != nil {
		return nil
	}
	if c.conn, err = c.db.SQL.Conn(c.ctx); err != nil {
		return err
	}
	c.statements, c.direct, c.preparedAs = map[string]*sql.Stmt{}, map[string]driver.Stmt{}, map[string]string{}
	c.named = make([]driver.NamedValue, 0, maxBulkFields*rowsPerStatement)
	for i := 0; c.isWriter && i < len(c.db.writerSetup); i++ {
		if _, err := c.conn.ExecContext(c.ctx, c.db.writerSetup[i]); err != nil {
			c.disconnect()
			return err
		}
	}
	return nil
}

func (c *Conn) closeStatements() {
	for _, statement := range c.statements {
		_ = statement.Close() // nothing is lost if the connection has broken
	}
	clear(c.statements)
}

// disconnect closes the connection for good, so that database/sql does not hand it out again.
func (c *Conn) disconnect() {
	if c.conn != nil {
		c.closeStatements()
		_ = c.conn.Raw(func(any) error {
			for _, statement := range c.direct {
				_ = statement.Close()
			}
			return driver.ErrBadConn
		})
		c.conn = nil
	}
}

// Commit ends the transaction and gives the connection back. After an error
// that is not ErrUnknownOutcome, nothing was applied.
func (c *Conn) Commit() error {
	err := c.Wait()
	if c.together.isLast = false; c.IsAssuming() {
		return c.commitAtOnce()
	}
	if err == nil {
		err = panics.Catch(c.sendTogether) // here, where a failure is known to have applied nothing
	}
	if err != nil {
		c.Rollback()
		return err
	}
	err = panics.Catch(func() error {
		if err := c.Exec("COMMIT"); err != nil {
			return err
		}
		return c.announce("COMMIT", true)
	})
	if err != nil {
		c.Rollback()
		return commitError(err)
	}
	c.pool <- c
	return nil
}

// Rollback ends the transaction and gives the connection back.
func (c *Conn) Rollback() {
	_ = c.Wait() // whatever it did is undone
	hasBegun := c.conn != nil && !c.IsAssuming()
	c.ctx, c.failed, c.premise, c.together.isLast = context.Background(), nil, Premise{}, false
	c.together.dropSoon()
	c.together.reset()
	// SQLite has rolled back by itself after some errors, and then refuses this.
	if hasBegun && panics.Catch(func() error { return c.Exec("ROLLBACK") }) != nil && c.db.reader != c.db.writer {
		c.disconnect()
	}
	c.pool <- c
}

// Behind does work on another goroutine, so that the caller can compute
// meanwhile. Any use of the connection waits for it, and fails if it has failed.
func (c *Conn) Behind(work func(*Conn) error) {
	if c.Wait() != nil || c.checkPremise() != nil {
		return
	}
	twin, done := *c, make(chan error, 1)
	c.behind = done
	go func() { done <- panics.Catch(func() error { return work(&twin) }) }()
}

// Wait waits for the work that Behind has started.
func (c *Conn) Wait() error {
	if c.behind != nil {
		c.failed, c.behind = <-c.behind, nil
	}
	return c.failed
}

// announce comes before each statement. It waits for the work behind, and lets a test step in.
func (c *Conn) announce(query string, isDone bool) error {
	if err := c.Wait(); err != nil || c.db.onStatement == nil {
		return err
	}
	return c.db.onStatement(seam.Statement{SQL: query, IsWriter: c.isWriter, IsDone: isDone})
}

// execDirectly is Exec for SQLite and arguments that the driver takes as they
// are. The conversion in database/sql would cost a tenth of an insert.
func (c *Conn) execDirectly(query string, args []any) error {
	if err := c.announce(query, false); err != nil {
		return err
	}
	named := c.named[:0]
	for i, arg := range args {
		named = append(named, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	defer clear(named)
	return c.conn.Raw(func(conn any) (err error) {
		statement := c.direct[query]
		if statement == nil {
			if statement, err = conn.(driver.Conn).Prepare(query); err != nil {
				return err
			}
			c.direct[query] = statement
		}
		_, err = statement.(driver.StmtExecContext).ExecContext(c.ctx, named)
		return err
	})
}

func (c *Conn) prepare(query string) (*sql.Stmt, error) {
	if err := c.Wait(); err != nil {
		return nil, err
	}
	if err := c.checkPremise(); err != nil {
		return nil, err
	}
	if err := c.sendTogether(); err != nil {
		return nil, err
	}
	if err := c.announce(query, false); err != nil {
		return nil, err
	}
	if statement := c.statements[query]; statement != nil {
		return statement, nil
	}
	text := query
	if c.db.Postgres {
		text = numberParameters(query)
	}
	statement, err := c.conn.PrepareContext(c.ctx, text)
	if err == nil {
		c.statements[query] = statement
	}
	return statement, err
}

func numberParameters(query string) string {
	return replaceParameters(query, func(n int) string { return "$" + strconv.Itoa(n) })
}

// replaceParameters numbers the parameters from 1. Queries hold no other question marks.
func replaceParameters(query string, name func(n int) string) string {
	var text strings.Builder
	for n, part := range strings.Split(query, "?") {
		if n > 0 {
			text.WriteString(name(n))
		}
		text.WriteString(part)
	}
	return text.String()
}

// Exec runs a statement that returns no rows.
func (c *Conn) Exec(query string, args ...any) error {
	_, err := c.Change(query, args...)
	return err
}

// Change is Exec that also returns the number of rows changed.
func (c *Conn) Change(query string, args ...any) (int64, error) {
	result, err := c.exec(query, args)
	if err != nil {
		return 0, err
	}
	changed, _ := result.RowsAffected() // statements such as BEGIN have no count
	return changed, nil
}

func (c *Conn) exec(query string, args []any) (sql.Result, error) {
	statement, err := c.prepare(query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(c.ctx, c.storable(args)...)
}

// Scan reads the columns of the present row.
type Scan func(into ...any) error

// Query calls visit for each row. visit must not use the connection.
func (c *Conn) Query(query string, args []any, visit func(Scan) error) error {
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(c.ctx, c.storable(args)...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = visit(rows.Scan)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// Row reads a query's one row, and reports whether there was one.
func (c *Conn) Row(query string, args []any, into ...any) (found bool, err error) {
	err = c.Query(query, args, func(scan Scan) error {
		found = true
		return scan(into...)
	})
	return found, err
}

// Column reads the one column of each of a query's rows.
func Column[T any](c *Conn, query string, args ...any) ([]T, error) {
	var values []T
	err := c.Query(query, args, func(scan Scan) error {
		var value T
		err := scan(&value)
		values = append(values, value)
		return err
	})
	return values, err
}

// Args makes a list of arguments.
func Args(args ...any) []any { return args }

// storable keeps a user's text that PostgreSQL cannot hold from failing a shared commit.
func (c *Conn) storable(args []any) []any {
	for i := 0; c.db.Postgres && i < len(args); i++ {
		if text, ok := args[i].(string); ok && !isStorable(text) {
			args[i] = storableText(text)
		}
	}
	return args
}

func isStorable(text string) bool { return utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 }

func storableText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// maxIndexedBytes lets several texts share one of PostgreSQL's index entries.
const maxIndexedBytes = 256

// Indexable is a user's text in a form that any index can hold. Only equal texts give equal results.
func Indexable(text string) string {
	if len(text) <= maxIndexedBytes && isStorable(text) {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	// Longer than any text that is kept as it is, so it equals none of those.
	return strings.Repeat(hex.EncodeToString(sum[:]), 1+maxIndexedBytes/(2*len(sum)))
}

// Flag is a boolean as both databases store it.
func Flag(on bool) int64 {
	if on {
		return 1
	}
	return 0
}
