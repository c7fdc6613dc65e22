package direct

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

type login struct{ url, user, passwordFile, group, caFile string }

type session struct {
	login
	pool  *soa.Pool
	tc    *soa.Client
	files fms.Mover
}

// connect keeps the session unless the task's settings name another login.
func (t *Translator) connect(task *plugins.Task) error {
	setting := func(key string) string { return strings.TrimSpace(task.Settings[key]) }
	for _, key := range []string{"Tc.URL", "Service.Tc.User", "Service.Tc.PasswordFile"} {
		if setting(key) == "" {
			return fmt.Errorf("a direct translator logs in by itself: set %s in the file that its settings attribute names in translator.xml", key)
		}
	}
	l := login{setting("Tc.URL"), setting("Service.Tc.User"), setting("Service.Tc.PasswordFile"), setting("Service.Tc.Group"), setting("Service.Tc.CAFile")}
	if t.session != nil && t.session.login == l {
		return nil
	}
	_ = t.Close() // the old session is of no more use, whether or not its server hears of it
	if _, err := l.password(); err != nil {
		return err
	}
	pool, err := soa.NewPool(soa.Config{URL: l.url, User: l.user, Group: l.group, Password: l.password, CAFile: l.caFile,
		Sessions: 1, Discriminator: discriminator(task.Request)})
	if err != nil {
		return err
	}
	t.session = &session{l, pool, soa.New(pool), fms.New(pool)}
	return nil
}

func (l login) password() (string, error) {
	data, err := os.ReadFile(l.passwordFile)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return "", fmt.Errorf("read the translator's Service.Tc.PasswordFile: %w", err)
	}
	password := strings.TrimSuffix(strings.TrimSuffix(string(data), "\n"), "\r")
	if password == "" {
		return "", fmt.Errorf("the password file %s is empty: put the password in it as plain text", l.passwordFile)
	}
	mask.Add(password)
	return password, nil
}

// discriminator gives each service of each root a tcserver of its own, apart from the client's. It is stable, so
// that processes which come and go, or are killed, share that one instead of each leaving another behind.
func discriminator(r plugins.Request) string {
	host, _ := os.Hostname()
	root, _ := os.Getwd()
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", host, root, r.Provider, r.Service))
	return fmt.Sprintf("tcdispatch-direct-%x", sum[:8])
}
