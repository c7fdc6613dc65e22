package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/tcdispatch/tcdispatch/integration/harness"
)

// tcdispatch does not sync each write, so neither does PostgreSQL. The rest keeps checkpoints out of a run.
var postgresTuning = []string{
	"synchronous_commit=off", "shared_buffers=512MB", "wal_buffers=16MB", "max_wal_size=4GB", "checkpoint_timeout=30min",
	"wal_level=minimal", "max_wal_senders=0", "jit=off", "max_connections=200", "random_page_cost=1.1",
}

// postgresDir gives the folder of Debian's PostgreSQL programs.
func postgresDir() (string, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		return "", errors.New("it needs Debian's package postgresql")
	}
	return filepath.Dir(found[len(found)-1]), nil
}

// startPostgres makes a cluster for this run alone, on loopback, and gives the URL of its first database.
func (r *rig) startPostgres() *url.URL {
	programs, err := postgresDir()
	r.must(err)
	dir, err := os.MkdirTemp("", "pg")
	r.must(err)
	r.Cleanup(func() { os.RemoveAll(dir) })
	password, passwordFile := rand.Text(), filepath.Join(dir, "password")
	r.must(os.WriteFile(passwordFile, []byte(password), 0o600))

	var account *syscall.Credential
	if os.Geteuid() == 0 { // which PostgreSQL refuses
		u, err := user.Lookup("postgres")
		r.must(err)
		uid, _ := strconv.Atoi(u.Uid)
		gid, _ := strconv.Atoi(u.Gid)
		r.must(errors.Join(os.Chown(dir, uid, gid), os.Chown(passwordFile, uid, gid)))
		account = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(programs, name), args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: account}
		return cmd
	}
	r.finish(command("initdb", "-D", "data", "-U", "bench", "--pwfile", passwordFile, "-A", "scram-sha-256", "--no-sync", "--no-locale", "-E", "UTF8"))

	port := strconv.Itoa(harness.FreePorts(r))
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""}
	for _, setting := range postgresTuning {
		args = append(args, "-c", setting)
	}
	r.spawn(command("postgres", args...))
	r.Await("PostgreSQL", func() bool { return command("pg_isready", "-h", "127.0.0.1", "-p", port).Run() == nil })
	return &url.URL{Scheme: "postgres", User: url.UserPassword("bench", password), Host: fmt.Sprint("127.0.0.1:", port), Path: "/postgres"}
}
