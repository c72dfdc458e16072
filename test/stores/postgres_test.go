package stores

import (
	"database/sql"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestAnOrdinaryURLWorks(t *testing.T) {
	t.Parallel()
	address := strings.Replace(pgtest.Database(t), "sslmode=disable", "keepalives=1&keepalives_idle=30&gssencmode=disable&channel_binding=prefer", 1)
	r := et.Open(t, engine.Config{Database: address})
	openShop(t, r).trade(r)
	db := et.Must(sql.Open("postgres", strings.Split(address, "?")[0]+"?sslmode=disable"))(t)
	defer db.Close()
	eventually(t, func() error {
		return db.QueryRow(`SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'belay' AND query IN ('', 'LISTEN "belay_hints"')`).Scan(new(int))
	})
}

func TestAPoolerMustKeepSessionsApart(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	_, err := engine.Open(t.Context(), engine.Config{Database: pgtest.Pooler(t, database, "pool_mode = transaction")})
	wantFailure(t, err, "transaction mode")
	r := et.Open(t, engine.Config{Database: pgtest.Pooler(t, database, "pool_mode = session")})
	openShop(t, r).trade(r)
}

func TestARolesTimeLimitsDoNotApply(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	execute(t, database, `ALTER ROLE belay IN DATABASE `+et.Must(url.Parse(database))(t).Path[1:]+` SET statement_timeout = '300ms'`)
	r := et.Open(t, engine.Config{Database: database})
	// One statement of the writer and one of a reader now take longer than the role allows.
	execute(t, database, `SET statement_timeout = 0;
		CREATE FUNCTION slowly() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.4); RETURN NULL; END';
		CREATE TRIGGER slowly AFTER INSERT ON belay_file EXECUTE FUNCTION slowly()`)
	r.MustDeploy(et.Process("order", et.Task("reserve")))
	db := et.Must(sql.Open("postgres", database+"&statement_timeout=0"))(t)
	defer db.Close()
	holder := et.Must(db.Begin())(t)
	et.Must(holder.Exec(`LOCK belay_event`))(t)
	time.AfterFunc(500*time.Millisecond, func() { _ = holder.Rollback() })
	et.Must(r.Events(r.Context(), 0, 1))(t)
}

func TestANodeGoesOnAfterItsConnectionsFallSilent(t *testing.T) {
	t.Parallel()
	proxy := pgtest.StartProxy(t, pgtest.Database(t))
	r := et.Open(t, engine.Config{Database: proxy.Database})
	s := openShop(t, r)
	proxy.Silence()
	eventually(t, func() error {
		_, err := r.Start(r.Context(), engine.NewInstance{ProcessID: "order", IdempotencyKey: "once"})
		return err
	})
	r.Check(r.Do(r.Context(), engine.CompleteJob{Job: s.waiting}))
	proxy.Cut() // or closing would wait for each idle connection
}

func TestANodeCannotWriteToANewerFormat(t *testing.T) {
	t.Parallel()
	r := et.Open(t, engine.Config{Database: pgtest.Database(t)})
	s := openShop(t, r)
	execute(t, r.Config.Database, `UPDATE belay_format SET format = format + 1`)
	err := r.Do(r.Context(), engine.CompleteJob{Job: s.waiting})
	wantFailure(t, err, "now in storage format")
	et.Equal(t, "code", engine.CodeOf(err), engine.Unavailable)
	execute(t, r.Config.Database, `UPDATE belay_format SET format = format - 1`)
	s.trade(r) // which needs the job to be undone
}
