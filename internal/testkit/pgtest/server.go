// Package pgtest runs a throwaway PostgreSQL from the installed programs, for
// tests and benchmarks. It listens on loopback only, and syncs as a real one does.
package pgtest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	_ "github.com/lib/pq" // the driver
)

// ErrNotInstalled is the error of Start on a machine without PostgreSQL.
var ErrNotInstalled = errors.New("PostgreSQL is not installed: there is no initdb in PATH or /usr/lib/postgresql/*/bin")

// startTimeout allows for crash recovery on a busy machine.
const startTimeout = time.Minute

// Server is a PostgreSQL server with a data folder of its own. Only
// NewDatabase is safe for concurrent use.
type Server struct {
	programs, folder string
	// sockets is the folder of the Unix socket, if there is one.
	sockets   string
	password  string
	port      int
	owner     owner
	databases atomic.Int64

	// process is nil while the server is stopped; exited is closed when it has ended.
	process *os.Process
	exited  chan struct{}
	janitor *exec.Cmd
	// lifeline is the janitor's input, which ends when this program does.
	lifeline io.Closer
}

// Start creates and starts a server. Close removes it, as does the end of the
// program, however that comes.
func Start() (*Server, error) { return startIn("", false) }

// StartWithSocket is Start for a server whose URLs name a Unix socket, which is quicker than TCP.
func StartWithSocket() (*Server, error) { return startIn("", true) }

func startIn(parent string, withSocket bool) (*Server, error) {
	s := &Server{password: rand.Text()}
	var err error
	if s.programs, err = findPrograms(); err != nil {
		return nil, err
	}
	if s.owner, err = findOwner(); err != nil {
		return nil, err
	}
	if s.folder, err = os.MkdirTemp(parent, "belay-postgres-"); err != nil {
		return nil, err
	}
	if withSocket {
		s.sockets = s.folder
	}
	if err = s.create(); err == nil {
		err = s.Restart()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func findPrograms() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path) // not every program beside it need have a link too
		return filepath.Dir(path), err
	}
	if paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(paths) > 0 {
		return filepath.Dir(paths[len(paths)-1]), nil
	}
	return "", ErrNotInstalled
}

func (s *Server) path(name string) string { return filepath.Join(s.folder, name) }

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.programs, program), append([]string{"-D", s.path("data")}, args...)...)
	command.Dir, command.SysProcAttr = s.folder, s.owner.attributes()
	return command
}

func (s *Server) run(program string, args ...string) error {
	if output, err := s.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return nil
}

func (s *Server) create() error {
	// With a password, other users of the machine cannot run programs through the server.
	password := s.path("password")
	err := errors.Join(os.WriteFile(password, []byte(s.password), 0o600), s.owner.take(password), s.owner.take(s.folder), s.startJanitor())
	if err != nil {
		return err
	}
	if err := s.run("initdb", "--username=belay", "--auth=md5", "--pwfile="+password, "--encoding=UTF8", "--locale=C", "--no-sync"); err != nil {
		return err
	}
	s.port, err = freePort()
	return err
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// Host is the server's TCP address, with its port.
func (s *Server) Host() string { return fmt.Sprint("127.0.0.1:", s.port) }

// Restart stops the server if it runs, starts it on the same port and data, and waits until it answers.
func (s *Server) Restart() error {
	if err := s.Stop(); err != nil {
		return err
	}
	log, err := os.Create(s.path("log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command := s.command("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-c", "unix_socket_directories="+s.sockets, "-c", "max_connections=300")
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = command.Process, exited
	go func() {
		_ = command.Wait() // the log says why
		close(exited)
	}()
	return s.awaitAnswer()
}

func (s *Server) awaitAnswer() error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for {
		err := s.exec("SELECT 1")
		if err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-s.exited:
			s.process = nil
		case <-ctx.Done():
		}
		log, _ := os.ReadFile(s.path("log"))
		return fmt.Errorf("PostgreSQL did not start: %w: %s", err, log)
	}
}

// Revive waits until the server answers, and starts it again if a fault has ended it.
func (s *Server) Revive() error {
	if s.process != nil && s.awaitAnswer() == nil {
		return nil
	}
	return s.Restart()
}

// Stop ends the server as a crash would: without a checkpoint, and cutting all connections.
func (s *Server) Stop() error {
	if s.process == nil {
		return nil
	}
	if err := s.run("pg_ctl", "stop", "--mode=immediate", "--no-wait"); err != nil {
		return err
	}
	<-s.exited
	s.process = nil
	return nil
}

// PID is the id of the server's main process, or 0 while it is stopped.
func (s *Server) PID() int {
	if s.process == nil {
		return 0
	}
	return s.process.Pid
}

// Close stops the server and deletes its data.
func (s *Server) Close() error {
	err := s.Stop()
	if s.janitor != nil {
		err = errors.Join(err, s.lifeline.Close(), s.janitor.Wait())
		s.janitor = nil
	}
	return errors.Join(err, os.RemoveAll(s.folder))
}

func (s *Server) address(database string) string {
	if s.sockets != "" {
		return fmt.Sprintf("postgres://belay:%s@/%s?sslmode=disable&host=%s&port=%d", s.password, database, url.QueryEscape(s.sockets), s.port)
	}
	return fmt.Sprintf("postgres://belay:%s@127.0.0.1:%d/%s?sslmode=disable", s.password, s.port, database)
}

func (s *Server) exec(statement string) error {
	db, err := sql.Open("postgres", s.address("postgres"))
	if err != nil {
		return err
	}
	_, err = db.Exec(statement)
	return errors.Join(err, db.Close())
}

// NewDatabase creates an empty database and returns its URL.
func (s *Server) NewDatabase() (string, error) {
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	return s.address(name), s.exec("CREATE DATABASE " + name)
}
