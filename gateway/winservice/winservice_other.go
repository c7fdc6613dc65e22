//go:build !windows

package winservice

import (
	"context"
	"errors"
)

var errNotWindows = errors.New("this command is for Windows; on Linux use the systemd units of the .deb, as docs/deployment.md describes")

// Install needs Windows.
func Install(Service) error { return errNotWindows }

// Remove needs Windows.
func Remove(string) error { return errNotWindows }

// Run needs Windows.
func Run(string, func(context.Context) error) error { return errNotWindows }
