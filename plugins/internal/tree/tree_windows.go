package tree

import (
	"fmt"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Tree is a process and all that it started. The host holds the job's only handle, so its death kills them all.
type Tree struct {
	job windows.Handle
}

// Start starts cmd as the root of a tree. It joins the job before it is given any work.
func Start(cmd *exec.Cmd) (*Tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	job, err := enclose(cmd.Process.Pid)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, err
	}
	return &Tree{job}, nil
}

// enclose puts a process in a new job, which kills its members when its last handle closes.
func enclose(pid int) (job windows.Handle, err error) {
	defer func() {
		if err != nil {
			_ = windows.CloseHandle(job)
			err = fmt.Errorf("put the plugin in a job object: %w", err)
		}
	}()
	if job, err = windows.CreateJobObject(nil, nil); err != nil {
		return job, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return job, err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return job, err
	}
	defer windows.CloseHandle(process) //nolint:errcheck // nothing to do about it
	return job, windows.AssignProcessToJobObject(job, process)
}

// active counts the job's live processes.
func (t *Tree) active() uint32 {
	// JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
	var info struct {
		_                          [4]int64
		_, total, active, finished uint32
	}
	_ = windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), nil)
	return info.active
}

// Kill kills the tree.
func (t *Tree) Kill() { _ = windows.TerminateJobObject(t.job, 1) }

// End kills what is left of the tree, and returns when it is gone. Call it once, as soon as the root has exited.
func (t *Tree) End() {
	until(func() bool { return windows.TerminateJobObject(t.job, 1) == nil && t.active() > 0 })
	_ = windows.CloseHandle(t.job)
}

// Crowded reports whether the tree holds more than its root.
func (t *Tree) Crowded() bool { return t.active() > 1 }

// StartBound starts cmd, which is in this process's jobs.
func StartBound(cmd *exec.Cmd) error { return cmd.Start() }

// Lead puts this process in a job of its own, inside the host's, whose handle closes when it exits.
// So its tree dies with it even while the host is frozen.
func Lead() error {
	_, err := enclose(syscall.Getpid())
	return err
}

// HasChildren is for Unix. Here the host can tell, by [Tree.Crowded].
func HasChildren() bool { return false }

// TerminateOthers reaches nobody: a service has no console to send Ctrl-Break through.
func TerminateOthers() bool { return false }

// KillOthers leaves the killing to the job of [Lead].
func KillOthers() {}
