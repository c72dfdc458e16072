package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/internal/load"
)

// node is a server's process.
type node struct {
	process *os.Process
	// addresses gives the address of each API: http, grpc and perhaps pprof.
	addresses map[string]string
	stop      func() error
}

func (n *node) pid() int { return n.process.Pid }

func (n *node) server(api string) load.Server {
	return load.Server{URL: api + "://" + n.addresses[api]}
}

const anyPort = "127.0.0.1:0"

// startBelay starts belay serve with its default settings, and returns once it is ready.
func (t *trial) startBelay(ctx context.Context, s store, wrapper ...string) (*node, error) {
	command := slices.Concat(wrapper, []string{t.belay(), "serve", "--http", anyPort, "--grpc", anyPort, "--log-format", "json"}, s.flags())
	if t.profiles != "" {
		command = append(command, "--pprof", anyPort)
	}
	n, err := t.start(ctx, command...)
	if err != nil {
		return nil, err
	}
	return n, fetch(ctx, n.server("http").URL+"/readyz", io.Discard)
}

// start runs a server, and learns its addresses from its log, in which HTTP comes last.
func (t *trial) start(ctx context.Context, command ...string) (*node, error) {
	server := exec.CommandContext(ctx, command[0], command[1:]...)
	server.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BELAY_") })
	logs, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, err
	}
	n, lines := &node{process: server.Process, addresses: map[string]string{}}, bufio.NewScanner(logs)
	var passing sync.WaitGroup
	n.stop = sync.OnceValue(func() error {
		_ = n.process.Signal(syscall.SIGTERM) // if it has ended already, Wait says how
		passing.Wait()
		return server.Wait()
	})
	t.undo = append(t.undo, n.stop)
	for n.addresses["http"] == "" {
		if !lines.Scan() {
			return nil, errors.New("the server ended before it listened")
		}
		entry := t.passOn(lines.Bytes())
		n.addresses[entry.API] = entry.Address
	}
	passing.Go(func() {
		for lines.Scan() {
			t.passOn(lines.Bytes())
		}
	})
	return n, nil
}

type logEntry struct {
	Level   string `json:"level"`
	API     string `json:"api"`
	Address string `json:"address"`
}

// passOn shows a line of a server's log, unless it is routine.
func (t *trial) passOn(line []byte) (entry logEntry) {
	if json.Unmarshal(line, &entry) != nil || entry.Level != "INFO" {
		log.Printf("%s: the server says: %s", t.name, line)
	}
	return entry
}

func (n *node) saveProfile(ctx context.Context, path string, length time.Duration) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	address := fmt.Sprintf("http://%s/debug/pprof/profile?seconds=%d", n.addresses["pprof"], max(length/time.Second, 1))
	return errors.Join(fetch(ctx, address, file), file.Close())
}

func fetch(ctx context.Context, address string, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", address, response.Status)
	}
	_, err = io.Copy(into, response.Body)
	return err
}
