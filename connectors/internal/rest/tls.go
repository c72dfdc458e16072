package rest

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/youmark/pkcs8"
)

// transportFor gives the transport for a call's TLS settings, whose connections no call with others shares.
func (c *Client) transportFor(call *Call) (http.RoundTripper, error) {
	return c.transports.get(sha256.Sum256([]byte(call.text("clientTls"))), func() (http.RoundTripper, error) {
		config, err := tlsConfig(func(name string) string { return call.text("clientTls", name) })
		if err != nil {
			return nil, err
		}
		return c.NewTransport(config), nil
	})
}

func tlsConfig(input func(name string) string) (*tls.Config, error) {
	// A variable of the environment often has its line breaks written out.
	pemOf := func(name string) []byte { return []byte(strings.ReplaceAll(input(name), `\n`, "\n")) }
	config := &tls.Config{}
	if input("trustedCertificate") != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pemOf("trustedCertificate")) {
			return nil, errors.New("the input clientTls.trustedCertificate holds no certificate in PEM")
		}
	}
	if input("clientCertificate") == "" && input("clientPrivateKey") == "" {
		return config, nil
	}
	key, err := decryptKey(pemOf("clientPrivateKey"), []byte(input("privateKeyPassword")))
	if err != nil {
		return nil, fmt.Errorf("the input clientTls.clientPrivateKey cannot be decrypted with the privateKeyPassword: %w", err)
	}
	certificate, err := tls.X509KeyPair(pemOf("clientCertificate"), key)
	if err != nil {
		return nil, fmt.Errorf("the inputs clientTls.clientCertificate and clientPrivateKey cannot be used: %w", err)
	}
	config.Certificates = []tls.Certificate{certificate}
	return config, nil
}

//nolint:staticcheck // OpenSSL's old encryption is weak, but keys in it exist, and this only reads them
func decryptKey(text, password []byte) (_ []byte, err error) {
	var plain []byte
	switch block, _ := pem.Decode(text); {
	case block != nil && block.Type == "ENCRYPTED PRIVATE KEY":
		key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, password)
		if err != nil {
			return nil, err
		}
		if plain, err = x509.MarshalPKCS8PrivateKey(key); err != nil {
			return nil, err
		}
	case block != nil && x509.IsEncryptedPEMBlock(block):
		plain, err = x509.DecryptPEMBlock(block, password)
	default:
		return text, nil
	}
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: plain}), err
}
