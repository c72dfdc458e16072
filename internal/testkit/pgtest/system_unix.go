//go:build unix

package pgtest

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// owner is the user that the server runs as. PostgreSQL refuses to be root.
type owner struct{ credential *syscall.Credential }

func findOwner() (owner, error) {
	if os.Geteuid() != 0 {
		return owner{}, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		if account, err = user.Lookup("nobody"); err != nil {
			return owner{}, err
		}
	}
	uid, uidErr := strconv.ParseInt(account.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(account.Gid, 10, 64)
	return owner{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
}

// attributes also keeps Ctrl-C from reaching the program, so that the janitor outlives it.
func (o owner) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: o.credential, Setpgid: true}
}

func (o owner) take(path string) error {
	if o.credential == nil {
		return nil
	}
	return os.Chown(path, int(o.credential.Uid), int(o.credential.Gid))
}

// startJanitor starts a shell that removes the server once its input ends. Tests
// have no hook for their program's end, and a panic or a timeout would pass one by.
func (s *Server) startJanitor() (err error) {
	const script = `read -r _; "$1" stop -D "$2/data" --mode=immediate; rm -rf -- "$2"`
	janitor := exec.Command("/bin/sh", "-c", script, "janitor", filepath.Join(s.programs, "pg_ctl"), s.folder)
	janitor.Dir, janitor.SysProcAttr = "/", s.owner.attributes()
	if s.lifeline, err = janitor.StdinPipe(); err != nil {
		return err
	}
	if err = janitor.Start(); err == nil {
		s.janitor = janitor
	}
	return err
}
