package stores

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func TestACopiedFolderIsRefusedUntilItsMarkIsDeleted(t *testing.T) {
	t.Parallel()
	r, database := et.Open(t, engine.Config{Folder: t.TempDir()}), pgtest.Database(t)
	s, folder := openShop(t, r), r.Config.Folder
	r.Check(r.Close())
	used := pgtest.Database(t)
	et.Open(t, engine.Config{Database: used})
	_, err := engine.Copy(t.Context(), folder, used)
	wantFailure(t, err, "tables already") // which leaves the folder unmarked
	et.Must(engine.Copy(t.Context(), folder, database))(t)
	s.trade(et.Open(t, engine.Config{Database: database}))

	mark := filepath.Join(folder, "MOVED.txt")
	_, err = engine.Open(t.Context(), r.Config)
	wantFailure(t, err, "delete "+mark)
	_, err = engine.Copy(t.Context(), folder, pgtest.Database(t))
	wantFailure(t, err, "has been copied")
	backup := filepath.Join(t.TempDir(), "backup")
	r.Check(engine.Backup(t.Context(), folder, backup))
	_, err = engine.Open(t.Context(), engine.Config{Folder: backup})
	wantFailure(t, err, "has been copied")

	r.Check(os.Remove(mark))
	r.Reopen()
	s.lastEvent = 0
	s.trade(r)
}
