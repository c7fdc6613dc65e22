package tree

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// starter runs functions on a thread that never ends: Linux sends Pdeathsig when the starting thread does.
var starter = sync.OnceValue(func() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for f := range work {
			f()
		}
	}()
	return work
})

// StartBound starts cmd so that it gets SIGTERM if this process dies.
func StartBound(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGTERM
	started := make(chan error, 1)
	starter() <- func() { started <- cmd.Start() }
	return <-started
}

// Lead makes this process the parent of any descendant that loses its own, and keeps the tether from its children.
func Lead() error {
	unix.CloseOnExec(3)
	unix.CloseOnExec(4)
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// tie has the kernel kill the process group when an end of the tether closes: it signals the owner of the other end.
func (t *Tree) tie() error {
	for _, end := range t.tether {
		for _, set := range [][2]int{{unix.F_SETOWN, -t.leader}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
			if _, err := unix.FcntlInt(end.Fd(), set[0], set[1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// signal sends sig to each live member other than the caller, and reports whether it reached any.
func (t *Tree) signal(sig syscall.Signal) (found bool) {
	entries, err := os.ReadDir("/proc")
	if err != nil || len(entries) == 0 {
		return t.signalGroup(sig)
	}
	children := map[int][]int{}
	var members []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		parent, group, live := parseStat(stat)
		if !live {
			continue
		}
		if group == t.leader || pid == t.leader && pid == os.Getpid() || t.marked(entry.Name()) {
			members = append(members, pid)
		} else {
			children[parent] = append(children[parent], pid)
		}
	}
	for i := 0; i < len(members); i++ {
		pid := members[i]
		members = append(members, children[pid]...)
		if pid != os.Getpid() && syscall.Kill(pid, sig) == nil {
			found = true
		}
	}
	return found
}

// signalGroup is all that can be done without /proc.
func (t *Tree) signalGroup(sig syscall.Signal) bool {
	_ = syscall.Kill(-t.leader, sig)
	return false
}

func (t *Tree) marked(pid string) bool {
	environ, _ := os.ReadFile("/proc/" + pid + "/environ")
	return t.mark != "" && bytes.Contains(environ, []byte(markVariable+"="+t.mark))
}

// parseStat reads /proc/PID/stat, whose second field is a name that may hold spaces and parentheses.
func parseStat(stat []byte) (parent, group int, live bool) {
	const state, ppid, pgrp, threads = 0, 1, 2, 17
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= threads {
		return 0, 0, false
	}
	parent, _ = strconv.Atoi(string(fields[ppid]))
	group, _ = strconv.Atoi(string(fields[pgrp]))
	// A process shows as a zombie once its first thread has ended, though others may run.
	return parent, group, string(fields[state]) != "Z" || string(fields[threads]) != "1"
}
