package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/lib/pq"
)

// OpenPostgres connects to a database that other nodes may share.
func OpenPostgres(ctx context.Context, address string) (*DB, error) {
	// After a failover, a connection to a standby would otherwise be kept, and never write.
	return openPostgres(ctx, address, "primary")
}

// OpenPostgresToRead is OpenPostgres for a caller that a standby will do for.
func OpenPostgresToRead(ctx context.Context, address string) (*DB, error) {
	return openPostgres(ctx, address, "any")
}

func openPostgres(ctx context.Context, address, target string) (*DB, error) {
	p, err := readAddress(address)
	if err != nil {
		return nil, err
	}
	p.setDefault("target_session_attrs", target)
	server := &server{address: p.String()}
	if server.config, err = pq.NewConfig(server.address); err != nil {
		return nil, err
	}
	server.config.BinaryParameters = true // bytes go as they are, and so may be an array
	if err := server.refusePooler(ctx); err != nil {
		return nil, err
	}
	db := newDB(sql.OpenDB(server), readers)
	db.Postgres, db.server, db.writerSetup = true, server, writerSettings
	return db, nil
}

// sessionSettings are for every connection, whatever its role's are. Work that
// a time limit had cut short would be tried again, and never be done.
const sessionSettings = `SET statement_timeout = 0; SET lock_timeout = 0; SET default_transaction_isolation = 'read committed';
	SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN ('transaction_timeout', 'idle_session_timeout', 'idle_in_transaction_session_timeout');
	SET tcp_user_timeout = '10s'; SET tcp_keepalives_idle = '10s'; SET tcp_keepalives_interval = '2s'`

var writerSettings = []string{
	// An acknowledgement needs at least a local sync, whatever the server's default is.
	"SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",
	// The default takes many times as long over a large value.
	"SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)",
	// A frozen node loses its locks, and nobody waits long for one: the transaction is redone instead.
	"SET idle_in_transaction_session_timeout = '5s'",
	"SET lock_timeout = '200ms'",
	// Every statement of the writer has an index. Plans made while the tables were empty must use it too.
	"SET plan_cache_mode = force_generic_plan", "SET enable_seqscan = off", "SET enable_bitmapscan = off",
	"SET enable_hashjoin = off", "SET enable_mergejoin = off", "SET jit = off",
	"PREPARE belay_share AS SELECT pg_advisory_xact_lock_shared" + writersLock,
}

// server makes the connections to one PostgreSQL database. It is a driver.Connector.
type server struct {
	address string
	config  pq.Config
}

// Driver is part of driver.Connector.
func (s *server) Driver() driver.Driver { return &pq.Driver{} }

// Connect opens a session that has Belay's settings, and that may be silent for as long as the server is working for it.
func (s *server) Connect(ctx context.Context) (driver.Conn, error) {
	c, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	var id string
	if err = c.exec(sessionSettings); err == nil {
		id, err = c.text(`SELECT ` + sessionID + ` FROM pg_stat_get_activity(pg_backend_pid())`)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.socket.isBusy = func() bool { return s.isBusy(id) }
	return c.Conn, nil
}

// sessionID tells a session from those of any other server too.
const sessionID = `concat(pid, ' ', extract(epoch FROM backend_start))`

// isBusy asks through a new connection whether the server is working for a session, rather than waiting for it.
func (s *server) isBusy(id string) bool {
	answer := make(chan bool, 1)
	go func() {
		var found string
		c, err := s.open(context.Background())
		if err == nil {
			defer c.Close()
			found, err = c.text(`SELECT count(*)::text FROM pg_stat_get_activity(NULL)
				WHERE ` + sessionID + ` = ` + pq.QuoteLiteral(id) + ` AND wait_event_type IS DISTINCT FROM 'Client'`)
		}
		// A server that has no connection to spare, or a role's time limit, says nothing against the session.
		failure, isRefusal := errors.AsType[*pq.Error](err)
		answer <- found == "1" || isRefusal && (failure.Code.Class() == "53" || failure.Code == "57014")
	}()
	select {
	case isBusy := <-answer:
		return isBusy
	case <-time.After(silence):
		return false
	}
}

// session is a connection outside database/sql, for short statements.
type session struct {
	driver.Conn
	socket *watchedSocket
}

func (s *server) open(ctx context.Context) (c session, err error) {
	connector, err := pq.NewConnectorConfig(s.config)
	if err != nil {
		return c, err
	}
	d := &dialer{}
	connector.Dialer(d)
	if c.Conn, err = connector.Connect(ctx); err != nil {
		return c, fmt.Errorf("connecting to PostgreSQL: %w", err)
	}
	c.socket, d.isConnected = d.last, true
	c.socket.isWatched = true
	return c, nil
}

func (c session) exec(statements string) error {
	_, err := c.Conn.(driver.ExecerContext).ExecContext(context.Background(), statements, nil)
	return err
}

// text is the one value of a query.
func (c session) text(query string) (string, error) {
	rows, err := c.Conn.(driver.QueryerContext).QueryContext(context.Background(), query, nil)
	if err != nil {
		return "", err
	}
	row := make([]driver.Value, 1)
	err = errors.Join(rows.Next(row), rows.Close())
	return fmt.Sprintf("%s", row[0]), err
}

var errPooler = errors.New("the database address leads to a pooler that shares sessions between its clients, as PgBouncer does in transaction mode; " +
	"Belay needs sessions of its own, for prepared statements and LISTEN, so connect to PostgreSQL directly or use the pooler's session mode")

// refusePooler has two connections take turns. Behind a pooler in transaction
// mode they get the same session, or one of them gets another than before.
// It sets nothing, since that would stay in sessions that others use.
func (s *server) refusePooler(ctx context.Context) error {
	var pair [2]session
	for i := range pair {
		var err error
		if pair[i], err = s.open(ctx); err != nil {
			return err
		}
		defer pair[i].Close()
	}
	var ids [2]string
	for _, turn := range []int{0, 1, 1, 0, 0, 1, 0, 1, 1} {
		id, err := pair[turn].text(`SELECT pg_backend_pid()::text`)
		switch {
		case err != nil:
			return err
		case id == ids[1-turn] || ids[turn] != "" && id != ids[turn]:
			return errPooler
		}
		ids[turn] = id
	}
	return nil
}

// Listen passes on the notifications of a channel until the context ends. An
// empty one means that some may have been missed.
func (db *DB) Listen(ctx context.Context, channel string, heard func(payload string)) {
	listener := pq.NewDialListener(&dialer{watchesAtOnce: true}, db.server.address, 100*time.Millisecond, 2*time.Second, nil)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer listener.Close() // which also ends a Listen that waits for a connection
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(silence / 3):
				_ = listener.Ping() // only so that a sound connection is never silent
			}
		}
	}()
	if listener.Listen(channel) != nil {
		return
	}
	heard("")
	for notification := range listener.Notify {
		if notification == nil {
			heard("")
		} else {
			heard(notification.Extra)
		}
	}
}
