//go:build !windows

package staging

import (
	"os"
	"syscall"
)

// readFlags follows no link and hangs on no pipe. O_NONBLOCK also spares Go four system calls a file.
const readFlags = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_NONBLOCK

var diskErrors = []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.ESTALE, syscall.EIO}
