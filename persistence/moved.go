package persistence

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// movedFile marks a folder whose instances go on in PostgreSQL.
const movedFile = "MOVED.txt"

const movedText = `belay copy has copied this folder to PostgreSQL, where its instances go on.
Serving it too would do all their work twice, so Belay refuses to.
To give up the database and go on from the moment of the copy, stop its servers and delete this file.
`

func markMoved(folder string) error {
	path := filepath.Join(folder, movedFile)
	if err := os.WriteFile(path, []byte(movedText), 0o600); err != nil {
		return err
	}
	return errors.Join(syncPath(path, os.O_RDWR), syncFolder(folder))
}

func isMoved(folder string) (bool, error) {
	_, err := os.Lstat(filepath.Join(folder, movedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func refuseMoved(folder string) error {
	moved, err := isMoved(folder)
	if moved {
		return fmt.Errorf("the data folder %s has been copied to PostgreSQL, and using both would do all work twice; use the database, "+
			"or, to give that up and go on from the moment of the copy, stop its servers and delete %s", folder, filepath.Join(folder, movedFile))
	}
	return err
}
