package persistence

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/progress"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

// meter counts the rows of one stage of long work, and reports now and then.
type meter struct {
	ctx context.Context
	api.Progress
}

const rowsPerReport = 1024

// begin starts a stage, whose total is the sum of some queries. Those are run only if somebody listens.
func (m *meter) begin(stage string, c *sqldb.Conn, counts ...string) error {
	m.Progress = api.Progress{Stage: stage}
	for i := 0; i < len(counts) && progress.IsWanted(m.ctx); i++ {
		var count int64
		if _, err := c.Row(counts[i], nil, &count); err != nil {
			return err
		}
		m.Total += count
	}
	progress.Report(m.ctx, m.Progress)
	return nil
}

func (m *meter) count() {
	if m.Done++; m.Done%rowsPerReport == 0 || m.Done == m.Total {
		progress.Report(m.ctx, m.Progress)
	}
}

// watchBackup reports how a file grows towards the size of a database, since SQLite copies it in one statement.
func watchBackup(ctx context.Context, db *sqldb.DB, file string) (stop func(), _ error) {
	p := api.Progress{Stage: "Backing up"}
	err := db.SQL.QueryRowContext(ctx, `SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&p.Total)
	if err != nil || !progress.IsWanted(ctx) {
		return func() {}, err
	}
	var watcher sync.WaitGroup
	stopped := make(chan struct{})
	watcher.Go(func() {
		for ticks := time.Tick(100 * time.Millisecond); ; {
			if info, err := os.Stat(file); err == nil {
				p.Done = min(info.Size(), p.Total)
			}
			progress.Report(ctx, p)
			select {
			case <-ticks:
			case <-stopped:
				return
			}
		}
	})
	return func() { close(stopped); watcher.Wait() }, nil
}
