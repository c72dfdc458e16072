package persistence

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Backup copies one moment of a data folder, which may be in use, to a new data
// folder. That appears only once it is complete and synced.
func Backup(ctx context.Context, folder, target string) error {
	if _, err := os.Lstat(target); err == nil {
		return fmt.Errorf("%s exists already; a backup goes to a new folder", target)
	}
	db, _, err := openExisting(ctx, Config{Folder: folder})
	if err != nil {
		return err
	}
	defer db.Close()
	if target, err = filepath.Abs(target); err != nil {
		return err
	}
	parent := filepath.Dir(target)
	partial, err := os.MkdirTemp(parent, "."+filepath.Base(target)+".partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	// The journal is a table like the others, so the copy holds every acknowledged command.
	file := filepath.Join(partial, fileName)
	stopWatching, err := watchBackup(ctx, db, file)
	if err == nil {
		_, err = db.SQL.ExecContext(ctx, `VACUUM INTO ?`, file)
		stopWatching()
	}
	if err != nil {
		return fmt.Errorf("copying %s: %w", folder, err)
	}
	moved, err := isMoved(folder)
	if moved {
		err = markMoved(partial)
	}
	if err := errors.Join(err, markBackup(ctx, file), syncPath(file, os.O_RDWR), syncFolder(partial)); err != nil {
		return err
	}
	if err := os.Rename(partial, target); err != nil {
		return err
	}
	return syncFolder(parent)
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // which cannot sync a folder
	}
	return syncPath(path, os.O_RDONLY)
}

func syncPath(path string, flag int) error {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
