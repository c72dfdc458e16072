package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// disk is a folder for a database's files. Where mounting is allowed, it is a
// file system of its own, which can be filled.
type disk struct {
	t         *testing.T
	folder    string
	isMounted bool
}

// roomyDisk is the size of a disk that is not full. Only what is used takes memory.
const roomyDisk = "size=8g"

func newDisk(t *testing.T) *disk {
	// Not t.TempDir, which PostgreSQL's user could not use.
	d := &disk{t: t, folder: must(os.MkdirTemp("", "belay-disk-"))(t)}
	check(t, os.Chmod(d.folder, 0o777|os.ModeSticky))
	d.isMounted = unix.Mount("tmpfs", d.folder, "tmpfs", 0, roomyDisk) == nil
	// A shell cleans up once its input ends, which it also does after a panic or a timeout.
	janitor := exec.Command("/bin/sh", "-c", `read -r _; umount -l "$1" 2>/dev/null; rm -rf -- "$1"`, "janitor", d.folder)
	janitor.SysProcAttr = &unix.SysProcAttr{Setpgid: true}
	lifeline := must(janitor.StdinPipe())(t)
	check(t, janitor.Start())
	t.Cleanup(func() { check(t, errors.Join(lifeline.Close(), janitor.Wait())) })
	return d
}

// fill shrinks the disk to what it holds, and takes the rest.
func (d *disk) fill() (free func()) {
	shrunk := eventually(patience, func() bool {
		var usage unix.Statfs_t
		check(d.t, unix.Statfs(d.folder, &usage))
		// It fails if the database has outgrown the margin meanwhile.
		return d.resize(fmt.Sprintf("nr_blocks=%d", usage.Blocks-usage.Bfree+256)) == nil
	})
	if !shrunk {
		d.t.Fatal("the disk does not shrink")
	}
	ballast := must(os.Create(filepath.Join(d.folder, "ballast")))(d.t)
	for err := error(nil); err == nil; {
		_, err = ballast.Write(make([]byte, 64<<10))
	}
	return func() { check(d.t, errors.Join(ballast.Close(), os.Remove(ballast.Name()), d.resize(roomyDisk))) }
}

func (d *disk) resize(size string) error { return unix.Mount("", d.folder, "", unix.MS_REMOUNT, size) }

// limitFiles has a process and its children fail to write past an offset of any file.
func limitFiles(t *testing.T, pid int, offset string) {
	process, err := os.Stat(fmt.Sprint("/proc/", pid))
	if err != nil {
		return // PostgreSQL may have ended of it
	}
	// The parent comes first, so that a child born meanwhile has the limit too.
	const script = `prlimit --pid $1 --fsize=$2: && for child in $(cat /proc/$1/task/$1/children); do prlimit --pid $child --fsize=$2:; done`
	command := exec.Command("/bin/sh", "-c", script, "limit", strconv.Itoa(pid), offset)
	// A process's limits are its owner's to set, and PostgreSQL never runs as root.
	if owner := process.Sys().(*syscall.Stat_t); int(owner.Uid) != os.Geteuid() {
		command.Dir, command.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	check(t, command.Start())
	_ = command.Wait() // a process may end at any moment, and callers look for the effect
}
