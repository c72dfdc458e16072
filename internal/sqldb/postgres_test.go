package sqldb

import (
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func open(t *testing.T, address string) *DB {
	t.Helper()
	db, err := OpenPostgres(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func TestALongStatementIsNotTakenForSilence(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.Database(t))
	if err := db.Read(t.Context(), func(c *Conn) error { return c.Exec(`SELECT pg_sleep(?)`, (silence + 2*lastWords).Seconds()) }); err != nil {
		t.Fatal(err)
	}
}

func TestASilentConnectionIsGivenUp(t *testing.T) {
	t.Parallel()
	for name, isAllSilent := range map[string]bool{"alone": false, "with its server": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := pgtest.StartProxy(t, pgtest.Database(t))
			db := open(t, proxy.Database)
			c, err := db.Write()
			if err != nil {
				t.Fatal(err)
			}
			proxy.IsSilent.Store(isAllSilent)
			proxy.Silence()
			if err := c.Commit(); !errors.Is(err, errSilent) || !errors.Is(err, ErrUnknownOutcome) {
				t.Errorf("got %v", err)
			}
			proxy.IsSilent.Store(false)
			if c, err = db.Write(); err == nil {
				err = c.Commit()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestTLSIsUsedWhereItIsOfferedAndIsWatchedToo(t *testing.T) {
	t.Parallel()
	server := pgtest.Private(t)
	server.OfferTLS(t)
	database, err := server.NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	proxy := pgtest.StartProxy(t, strings.TrimSuffix(database, "?sslmode=disable"))
	db := open(t, proxy.Database)
	usesTLS := func() error {
		return db.SQL.QueryRow(`SELECT 1 FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl`).Scan(new(int))
	}
	before := usesTLS()
	proxy.Silence()
	if during, after := usesTLS(), usesTLS(); before != nil || !errors.Is(during, errSilent) || after != nil {
		t.Errorf("got %v before the silence, %v during it and %v after it", before, during, after)
	}
}

func TestAListenerLeavesASilentConnection(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	proxy, heard := pgtest.StartProxy(t, database), make(chan string, 10)
	go open(t, proxy.Database).Listen(t.Context(), "news", func(payload string) { heard <- payload })
	want := func(payload string) {
		select {
		case got := <-heard:
			if got != payload {
				t.Fatalf("heard %q, want %q", got, payload)
			}
		case <-time.After(time.Minute):
			t.Fatalf("%q was not heard", payload)
		}
	}
	want("")
	proxy.Silence()
	want("")
	if _, err := open(t, database).SQL.Exec(`NOTIFY news, 'again'`); err != nil {
		t.Fatal(err)
	}
	want("again")
}

func TestAPoolerThatSharesSessionsIsRefused(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	for _, settings := range []string{
		"pool_mode = transaction", "pool_mode = statement", "pool_mode = transaction\ndefault_pool_size = 1", "pool_mode = transaction\nserver_round_robin = 1",
	} {
		address := pgtest.Pooler(t, database, settings)
		for range 3 {
			if _, err := OpenPostgres(t.Context(), address); !errors.Is(err, errPooler) {
				t.Errorf("%s: got %v", settings, err)
			}
			growPool(t, address)
		}
	}
}

// growPool has a pooler open more sessions, as its other clients would.
func growPool(t *testing.T, address string) {
	done := make(chan error)
	for range 2 {
		go func() {
			db, err := sql.Open("postgres", address)
			if err == nil {
				_, err = db.Exec(`SELECT pg_sleep(0.05)`)
				db.Close()
			}
			done <- err
		}()
	}
	if err := errors.Join(<-done, <-done); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyReadersConnectToAStandby(t *testing.T) {
	t.Parallel()
	primary := pgtest.Private(t)
	database, err := primary.NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	standby := primary.Standby(t).Host()
	if _, err := OpenPostgres(t.Context(), strings.Replace(database, primary.Host(), standby, 1)); err == nil || !strings.Contains(err.Error(), "standby") {
		t.Errorf("got %v", err)
	}
	reader, err := OpenPostgresToRead(t.Context(), strings.Replace(database, primary.Host(), standby, 1))
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	if _, err := open(t, strings.Replace(database, primary.Host(), standby+","+primary.Host(), 1)).SQL.Exec(`CREATE TABLE written ()`); err != nil {
		t.Error(err)
	}
}
