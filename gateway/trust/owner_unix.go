//go:build !windows

package trust

import (
	"fmt"
	"os"
	"os/user"
	"syscall"
)

// CheckOwner refuses root the use of another user's root: its parts could not read the files that sudo had left.
func CheckOwner(root string) error {
	info, err := os.Stat(root)
	if err != nil || os.Geteuid() != 0 {
		return nil
	}
	owner := fmt.Sprint(info.Sys().(*syscall.Stat_t).Uid)
	if owner == "0" {
		return nil
	}
	name := "'#" + owner + "'"
	if u, err := user.LookupId(owner); err == nil {
		name = u.Username
	}
	return fmt.Errorf("%s belongs to the user %s, who could not read what root writes there: run this with `sudo -u %[2]s`", root, name)
}
