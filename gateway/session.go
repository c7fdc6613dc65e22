package gateway

import (
	"errors"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
	"github.com/tcdispatch/tcdispatch/plugins/login"
)

// Session is a command's own login to Teamcenter. It works with every part stopped.
type Session struct {
	request.Store
	Settings *config.Client
	Files    fms.Mover
	pool     *soa.Pool
}

// Login gives a session as the root's proxy user. It logs in when first used.
func Login(root string) (*Session, error) {
	settings, err := config.LoadClient(root)
	if err != nil {
		return nil, err
	}
	tc := login.Masked(settings.Teamcenter())
	// Each command is a new process, and five of them with a wrong password would lock the account.
	tc.Sessions, tc.RefusalFile = 1, login.RefusalFile(root, tc, settings.PasswordFile)
	pool, err := soa.NewPool(tc)
	if err != nil {
		return nil, err
	}
	return &Session{request.Store{TC: soa.New(pool)}, settings, fms.New(pool), pool}, nil
}

// Close logs out, which frees the tcserver.
func (s *Session) Close() { _ = s.pool.Close() }

// Connect reaches the scheduler of a root's installation, for a command.
func Connect(root string) (*queue.Conn, error) {
	identity, err := trust.Find(root)
	if err != nil {
		return nil, err
	}
	if identity.Part == queue.Module {
		return nil, errors.New("this root holds only a module's credential: run the command on a client's or the scheduler's machine")
	}
	// Faults elsewhere in the settings must not keep an operator from the installation.
	settings, _ := config.LoadClient(root)
	addrs := settings.SchedulerAddrs
	if len(localParts(root, queue.Scheduler)) > 0 || !settings.Exists {
		settings, _ := config.LoadScheduler(root)
		addrs = settings.SchedulerAddrs
	}
	conn, err := identity.Connect(addrs)
	if err != nil {
		return nil, err
	}
	if err := conn.Away(); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
