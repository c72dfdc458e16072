package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/belay-bpmn/belay/engine"
)

// exportTarget is where an export goes, with the cursor that belongs to what is there.
//
// Output and cursor are two files, and a run may be killed between any two writes. So while it
// lasts, the cursor's file also says how long the output was at that cursor, and the next run cuts off the rest.
type exportTarget struct {
	*bufio.Writer
	// file is nil for standard output.
	file                *os.File
	isEmpty, isTerminal bool

	cursor, cursorFile string
	lock               *flock.Flock
	savedAt            time.Time
	saveFailure        error
}

// savedCursor is the content of a cursor's file.
type savedCursor struct {
	Cursor string `json:"cursor"`
	// Unfinished is the output of a run that has not ended, and Bytes its length at the cursor.
	Unfinished string `json:"unfinished,omitzero"`
	Bytes      int64  `json:"bytes,omitzero"`
}

// savePause is the most work that a killed run loses.
const savePause = time.Second

func openExportTarget(stdout io.Writer, output, cursorFile, cursor string) (t *exportTarget, err error) {
	t = &exportTarget{cursor: cursor, cursorFile: cursorFile, isEmpty: true}
	if output != "" {
		output, err = filepath.Abs(output)
	}
	if err == nil && cursorFile != "" {
		err = t.takeCursor(output)
	}
	if err == nil && output != "" {
		err = t.openFile(output)
	} else if t.isTerminal = isTerminal(stdout); t.isTerminal {
		t.Writer = bufio.NewWriter(&harmless{out: stdout})
	} else {
		t.Writer = bufio.NewWriterSize(stdout, 64<<10)
	}
	if err != nil {
		t.close()
	}
	return t, err
}

// takeCursor reads the cursor's file, and takes back what a killed run wrote beyond it.
func (t *exportTarget) takeCursor(output string) error {
	t.lock = flock.New(t.cursorFile + ".lock")
	if isOurs, err := t.lock.TryLock(); !isOurs {
		return cmp.Or(err, fmt.Errorf("another export is using %s", t.cursorFile))
	}
	content, err := os.ReadFile(t.cursorFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var saved savedCursor
	if content, err = engine.ReadText(content); err != nil || json.Unmarshal(content, &saved, json.RejectUnknownMembers(true)) != nil {
		return fmt.Errorf("%s is not a cursor file of belay export; name a file that does not exist yet, and the first run creates it", t.cursorFile)
	}
	if t.cursor = saved.Cursor; saved.Unfinished == "" {
		return nil
	}
	info, err := os.Stat(saved.Unfinished)
	if err != nil || info.Size() < saved.Bytes {
		return fmt.Errorf("the last export was killed while it wrote %s, which has since been moved or cut; put it back, so that nothing is written twice", saved.Unfinished)
	}
	if output != saved.Unfinished {
		return fmt.Errorf("the last export was killed while it wrote %s; run it once more with that --output, so that nothing is written twice", saved.Unfinished)
	}
	return os.Truncate(output, saved.Bytes)
}

func (t *exportTarget) openFile(path string) (err error) {
	// Variables are often personal data.
	if t.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	t.Writer = bufio.NewWriterSize(t.file, 64<<10)
	info, err := t.file.Stat()
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file; leave out --output to write to standard output", path)
	case info.Size() > 0 && t.cursor == "":
		return fmt.Errorf("%s is not empty, and there is no cursor to go on from; name a new file", path)
	}
	t.isEmpty = info.Size() == 0
	return t.save(false)
}

// reached follows each whole line.
func (t *exportTarget) reached(cursor string) error {
	if t.cursor = cursor; t.file == nil || t.cursorFile == "" || time.Since(t.savedAt) < savePause {
		return nil
	}
	t.saveFailure = t.save(false)
	return t.saveFailure
}

// finish keeps the cursor. After a failure it does so only for a file, since whoever reads a pipe may have failed too.
func (t *exportTarget) finish(cursor string, isWhole bool) error {
	if t.saveFailure != nil {
		return t.saveFailure // the output is a line ahead of this cursor, so the next run must cut it
	}
	if t.cursor = cursor; t.file == nil && !isWhole {
		return t.Flush()
	}
	return t.save(true)
}

// save makes the output durable, and then the cursor.
func (t *exportTarget) save(isFinished bool) error {
	saved := savedCursor{Cursor: t.cursor}
	err := t.Flush()
	if err == nil && t.file != nil {
		err = t.file.Sync()
	}
	if err == nil && !isFinished {
		saved.Unfinished = t.file.Name()
		saved.Bytes, err = t.file.Seek(0, io.SeekEnd)
	}
	if err != nil || t.cursorFile == "" {
		return err
	}
	t.savedAt = time.Now()
	content, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	return replaceFile(t.cursorFile, append(content, '\n'))
}

// replaceFile leaves the old content or the new, whatever happens.
func replaceFile(path string, content []byte) error {
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // Windows cannot
		folder.Close()
	}
	return nil
}

func (t *exportTarget) close() {
	if t.file != nil {
		t.file.Close()
	}
	if t.lock != nil {
		t.lock.Close()
	}
}
