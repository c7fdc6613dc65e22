// Package login reads a Teamcenter login as settings give it: a password file, and a direct translator's keys.
package login

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

const maxPasswordFile = 64 << 10

// Login is a direct translator's. Equal ones can share a session.
type Login struct{ url, user, passwordFile, group, caFile, proxy string }

// FromSettings reads the keys of a translator's settings file, and names the first that is needed and missing.
func FromSettings(settings map[string]string) (Login, error) {
	get := func(key string) string { return strings.TrimSpace(settings[key]) }
	for _, key := range []string{"Tc.URL", "Service.Tc.User", "Service.Tc.PasswordFile"} {
		if get(key) == "" {
			return Login{}, fmt.Errorf("a direct translator logs in by itself: set %s in the file that its settings attribute names in translator.xml", key)
		}
	}
	return Login{
		url: get("Tc.URL"), user: get("Service.Tc.User"), passwordFile: get("Service.Tc.PasswordFile"),
		group: get("Service.Tc.Group"), caFile: get("Service.Tc.CAFile"), proxy: get("Service.Tc.Proxy"),
	}, nil
}

// Config is for a pool of one session. It reads the password afresh at each login, and has it masked.
func (l Login) Config() soa.Config {
	return Masked(soa.Config{URL: l.url, User: l.user, Group: l.group, CAFile: l.caFile, Proxy: l.proxy, Sessions: 1,
		Password: func() (string, error) { return ReadPassword(l.passwordFile) }})
}

// RefusalFile is the function of that name, for this login.
func (l Login) RefusalFile(root string) string { return RefusalFile(root, l.Config(), l.passwordFile) }

// RefusalFile names the file in which the processes of a root note that a login's password was refused.
func RefusalFile(root string, c soa.Config, passwordFile string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", c.URL, c.User, c.Group, passwordFile))
	return filepath.Join(root, fmt.Sprintf("login-refused-%x.json", sum[:4]))
}

// Masked has each password that c reads kept out of the logs.
func Masked(c soa.Config) soa.Config {
	read := c.Password
	c.Password = func() (string, error) {
		password, err := read()
		if password != c.User { // else the user's name would vanish from every log
			mask.Add(password)
		}
		return password, err
	}
	return c
}

// ReadPassword gives a file's text, less a byte order mark and the line breaks at its end.
func ReadPassword(path string) (string, error) {
	var text []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxPasswordFile+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	password := strings.TrimRight(string(text), "\r\n")
	switch {
	case err != nil:
		return "", fmt.Errorf("the password file %s cannot be read: %w", path, err)
	case len(text) > maxPasswordFile:
		return "", fmt.Errorf("the password file %s is larger than %d KiB: put only the password in it, as plain text", path, maxPasswordFile>>10)
	case password == "":
		return "", fmt.Errorf("the password file %s is empty: put the password in it as plain text", path)
	}
	return password, nil
}
