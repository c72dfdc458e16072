package server_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

type answer struct {
	status int
	header http.Header
	body   string
}

// call makes a request on a connection of its own. headers alternates names and values.
func call(t *testing.T, method, url, body string, headers ...string) answer {
	t.Helper()
	request := Must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))(t)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(Must(io.ReadAll(response.Body))(t))}
}

func basic(name, secret string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+secret))
}

// dial opens a bare connection that fails, instead of hanging, if the server never ends it.
func dial(t *testing.T, address string) net.Conn {
	t.Helper()
	conn := Must(net.Dial("tcp", strings.TrimPrefix(address, "http://")))(t)
	t.Cleanup(func() { conn.Close() })
	Equal(t, "setting a deadline", conn.SetDeadline(time.Now().Add(30*time.Second)), nil)
	return conn
}

// untilClosed reads all that the server sends before it ends a connection.
func untilClosed(t *testing.T, conn net.Conn) string {
	t.Helper()
	data, err := io.ReadAll(conn)
	if os.IsTimeout(err) {
		t.Error("the server kept the connection open")
	}
	return string(data)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

// certificate writes a self-signed certificate for localhost, and its key.
func certificate(t *testing.T) (certFile, keyFile string) {
	key := Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(72 * time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	cert := Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))(t)
	return writeFile(t, "cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		writeFile(t, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: Must(x509.MarshalPKCS8PrivateKey(key))(t)}))
}

func writeFile(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	Equal(t, "writing "+name, os.WriteFile(path, content, 0o600), nil)
	return path
}
