package login

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestPasswordFilesAsEditorsSaveThem(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"a ", "a \n", "a \r\n\r\n", "\ufeffa \n", "\xff\xfea\x00 \x00\r\x00\n\x00"} {
		password, err := ReadPassword(write(t, text))
		require.NoError(t, err)
		assert.Equal(t, "a ", password, "%q", text)
	}
	for text, reason := range map[string]string{"\n\n": "is empty", strings.Repeat("x", maxPasswordFile+1): "larger than 64 KiB"} {
		_, err := ReadPassword(write(t, text))
		assert.ErrorContains(t, err, reason)
	}
	_, err := ReadPassword(filepath.Join(t.TempDir(), "missing"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestEveryKeyReachesThePool(t *testing.T) {
	t.Parallel()
	l, err := FromSettings(map[string]string{
		"Tc.URL": "url", "Service.Tc.User": "user ", "Service.Tc.PasswordFile": write(t, "hunter2"),
		"Service.Tc.Group": "group", "Service.Tc.CAFile": "ca", "Service.Tc.Proxy": "proxy",
	})
	require.NoError(t, err)
	c := l.Config()
	password, err := c.Password()
	require.NoError(t, err)
	assert.Equal(t, []string{"url", "user", "hunter2", "group", "ca", "proxy"}, []string{c.URL, c.User, password, c.Group, c.CAFile, c.Proxy})
	assert.Equal(t, mask.Hidden, mask.String(password))
}
