// Package localfile copies the files that stand in for Teamcenter's under "tcdispatch plugin run".
package localfile

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// Copy copies a regular file. The flag is os.O_EXCL, or os.O_TRUNC to overwrite.
func Copy(from, to string, flag int) error {
	if info, err := os.Stat(from); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", from)
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
