package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"
)

// rereadEvery is how often watched files are read. Comparing their contents
// also notices a link that is turned, which is how Kubernetes changes a secret.
const rereadEvery = 500 * time.Millisecond

// watched is files that are used together.
type watched struct {
	what  string
	paths []string
	use   func(contents []string) error
	// seen is from the last look, and tried what use was last given.
	seen, tried []string
	// complaint is the last one logged, which is not repeated.
	complaint string
}

// watch uses files now, and again whenever they change while the server serves.
func (s *Server) watch(what string, paths []string, use func(contents []string) error) (err error) {
	w := &watched{what: what, paths: paths, use: use}
	if w.tried, err = w.read(); err != nil {
		return err
	}
	s.watched = append(s.watched, w)
	return use(w.tried)
}

func (w *watched) read() (contents []string, _ error) {
	for _, path := range w.paths {
		content, err := os.ReadFile(path)
		if failure, ok := errors.AsType[*os.PathError](err); ok {
			// Not the path, which may be the secret itself, given in the wrong place.
			return nil, fmt.Errorf("reading the file for %s: %w", w.what, failure.Err)
		}
		contents = append(contents, string(content))
	}
	return contents, nil
}

func (w *watched) follow(ctx context.Context, log *slog.Logger) {
	for ticks := time.Tick(rereadEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			w.look(log)
		}
	}
}

// look uses only what it has seen twice, since a file that is half written may hold half a secret.
func (w *watched) look(log *slog.Logger) {
	contents, err := w.read()
	isSettled := slices.Equal(contents, w.seen)
	if w.seen = contents; !isSettled {
		return
	}
	if err == nil && !slices.Equal(contents, w.tried) {
		w.tried, w.complaint = contents, ""
		if err = w.use(contents); err == nil {
			log.Info("reloaded " + w.what)
		}
	}
	if err != nil && err.Error() != w.complaint {
		w.complaint = err.Error()
		log.Error("a changed file cannot be used, so what it held before stays in force", "error", err)
	}
}
