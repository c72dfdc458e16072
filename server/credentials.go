package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"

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
