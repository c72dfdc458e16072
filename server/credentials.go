package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/access"
	"github.com/belay-bpmn/belay/server/internal/signin"
)

// openGate leaves the gate nil if there are neither credentials nor a provider.
func (s *Server) openGate() (err error) {
	c, gate := s.config, &access.Gate{}
	trust := func(text string) error {
		credentials, err := access.Parse(text)
		if err == nil {
			gate.Trust(credentials)
		}
		return err
	}
	switch {
	case c.Credentials != "" && c.CredentialsFile != "":
		err = errors.New("give BELAY_CREDENTIALS or its file, not both")
	case c.Credentials != "":
		err = trust(c.Credentials)
	case c.CredentialsFile != "":
		err = s.watch("the credentials", []string{c.CredentialsFile}, func(contents []string) error {
			text, err := engine.ReadText([]byte(contents[0]))
			if err != nil {
				return fmt.Errorf("the credentials: %w", err)
			}
			return trust(string(text))
		})
	}
	if o := c.OIDC; err == nil && o.Issuer+o.Audience+o.ClientID+o.ClientSecret != "" {
		s.provider, err = signin.NewProvider(signin.Config(o), s.log)
		gate.Provider = s.provider.Check
	}
	if gate.HasSecrets() || gate.Provider != nil {
		s.gate = gate
	}
	return err
}

func (s *Server) loadTLS() error {
	c := s.config
	if c.TLSCert == "" && c.TLSKey == "" {
		return nil
	}
	if c.TLSCert == "" || c.TLSKey == "" {
		return errors.New("TLS needs both a certificate and its key")
	}
	var current atomic.Pointer[tls.Certificate]
	s.tls = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return current.Load(), nil }}
	return s.watch("the TLS certificate and its key", []string{c.TLSCert, c.TLSKey}, func(contents []string) error {
		certificate, err := tls.X509KeyPair([]byte(contents[0]), []byte(contents[1]))
		if err != nil {
			return fmt.Errorf("loading the TLS certificate and its key: %w", err)
		}
		current.Store(&certificate)
		return nil
	})
}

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
