package staging

import (
	"os"

	"golang.org/x/sys/windows"
)

const readFlags = os.O_RDONLY

var fullErrors = []error{windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL, windows.ERROR_DISK_QUOTA_EXCEEDED}
