package persistence

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/belay-bpmn/belay/internal/sqldb"
)

// openExisting opens a store for reading, beside any server that uses it, and
// gives its format. Unlike Open it creates and migrates nothing.
func openExisting(ctx context.Context, config Config) (db *sqldb.DB, format int64, err error) {
	if config.Database != "" {
		db, err = sqldb.OpenPostgresToRead(ctx, config.Database)
	} else if err = checkFolder(config.Folder); err == nil {
		db, err = sqldb.OpenReadOnly(filepath.Join(config.Folder, fileName))
	}
	if err != nil {
		return nil, 0, err
	}
	if format, err = (migration{ctx, db, db.SQL}).format(); err == nil && format == 0 {
		err = errors.New("found no data of Belay's in the database")
	}
	if err != nil {
		return nil, 0, errors.Join(err, db.Close())
	}
	return db, format, nil
}

func checkFolder(folder string) error {
	if folder == "" {
		return errors.New("no data folder was given")
	}
	_, err := os.Stat(filepath.Join(folder, fileName))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is not a data folder: it holds no %s", folder, fileName)
	}
	return err
}
