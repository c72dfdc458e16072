package pgtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Run runs one of PostgreSQL's client programs, such as pg_dump.
func Run(tb testing.TB, program string, args ...string) {
	tb.Helper()
	programs, err := findPrograms()
	check(tb, err)
	if output, err := exec.Command(filepath.Join(programs, program), args...).CombinedOutput(); err != nil {
		tb.Fatalf("%s: %v: %s", program, err, output)
	}
}

// Standby starts a standby that has all that the server has committed so far, and will get no more.
func (s *Server) Standby(tb testing.TB) *Server {
	tb.Helper()
	standby := &Server{programs: s.programs, owner: s.owner, password: s.password}
	var err error
	standby.folder, err = os.MkdirTemp("", "belay-postgres-")
	check(tb, err)
	tb.Cleanup(func() { check(tb, standby.Close()) })
	check(tb, errors.Join(s.owner.take(standby.folder), standby.startJanitor()))
	check(tb, standby.run("pg_basebackup", "--dbname="+s.address("postgres"), "--checkpoint=fast", "--no-sync"))
	signal := standby.path("data/standby.signal")
	check(tb, errors.Join(os.WriteFile(signal, nil, 0o600), s.owner.take(signal)))
	standby.port, err = freePort()
	check(tb, err)
	check(tb, standby.Restart())
	return standby
}

// Promote makes a standby a server that takes writes.
func (s *Server) Promote() error { return s.exec("SELECT pg_promote()") }

// Pooler starts PgBouncer before a database, with further lines for its
// settings, and returns the URL through it. It skips the test if PgBouncer is not installed.
func Pooler(tb testing.TB, database string, settings ...string) string {
	tb.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/pgbouncer"); err != nil {
			tb.Skip("PgBouncer is not installed")
		}
	}
	address, err := url.Parse(database)
	check(tb, err)
	port, err := freePort()
	check(tb, err)
	owner, err := findOwner()
	check(tb, err)
	command := exec.Command(program, writePoolerSettings(tb, owner, address, port, settings))
	command.SysProcAttr = owner.attributes()
	check(tb, command.Start())
	tb.Cleanup(func() {
		check(tb, command.Process.Kill())
		_ = command.Wait() // which says that it was killed
	})
	address.Host = fmt.Sprint("127.0.0.1:", port)
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", address.Host)
		if err == nil {
			check(tb, conn.Close())
			return address.String()
		} else if time.Since(start) > startTimeout {
			tb.Fatal("PgBouncer did not start:", err)
		}
	}
}

func writePoolerSettings(tb testing.TB, owner owner, server *url.URL, port int, settings []string) (path string) {
	folder, err := os.MkdirTemp("", "belay-pooler-") // the owner may not enter the test's own
	check(tb, err)
	tb.Cleanup(func() { check(tb, os.RemoveAll(folder)) })
	path, users := filepath.Join(folder, "pgbouncer.ini"), filepath.Join(folder, "users")
	password, _ := server.User.Password()
	text := fmt.Sprintf("[databases]\n* = host=%s port=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\nauth_type = md5\nauth_file = %s\n%s\n",
		server.Hostname(), server.Port(), port, users, strings.Join(settings, "\n"))
	check(tb, errors.Join(os.WriteFile(path, []byte(text), 0o600), os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", server.User.Username(), password), 0o600),
		owner.take(folder), owner.take(path), owner.take(users)))
	return path
}

// OfferTLS restarts the server with a certificate that it has signed itself.
func (s *Server) OfferTLS(tb testing.TB) {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(tb, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(tb, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(tb, err)
	for name, block := range map[string]*pem.Block{"data/server.crt": {Type: "CERTIFICATE", Bytes: certificate}, "data/server.key": {Type: "PRIVATE KEY", Bytes: private}} {
		check(tb, errors.Join(os.WriteFile(s.path(name), pem.EncodeToMemory(block), 0o600), s.owner.take(s.path(name))))
	}
	check(tb, errors.Join(s.exec("ALTER SYSTEM SET ssl = on"), s.Restart()))
}
