package direct

import (
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/login"
)

type session struct {
	login login.Login
	pool  *soa.Pool
	tc    *soa.Client
	files fms.Mover
}

// connect keeps the session unless the task's settings name another login.
func (t *Translator) connect(task *plugins.Task) error {
	l, err := login.FromSettings(task.Settings)
	if err != nil {
		return err
	}
	if t.session != nil && t.session.login == l {
		return nil
	}
	_ = t.Close() // the old session is of no more use, whether or not its server hears of it
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	config := l.Config()
	config.Discriminator, config.RefusalFile = discriminator(root, task.Request), l.RefusalFile(root)
	if _, err := config.Password(); err != nil {
		return err
	}
	pool, err := soa.NewPool(config)
	if err != nil {
		return err
	}
	t.session = &session{l, pool, soa.New(pool), fms.New(pool)}
	return nil
}

// discriminator gives each service of each root a tcserver of its own, apart from the client's. It is stable, so
// that processes which come and go, or are killed, share that one instead of each leaving another behind.
func discriminator(root string, r plugins.Request) string {
	host, _ := os.Hostname()
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", host, root, r.Provider, r.Service))
	return fmt.Sprintf("tcdispatch-direct-%x", sum[:8])
}
