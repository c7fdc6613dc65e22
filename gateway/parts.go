package gateway

import (
	"context"

	"github.com/tcdispatch/tcdispatch/gateway/client"
	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/history"
	"github.com/tcdispatch/tcdispatch/gateway/logs"
	"github.com/tcdispatch/tcdispatch/gateway/module"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/scheduler"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/plugins/host"
	"github.com/tcdispatch/tcdispatch/plugins/login"
)

func (p *part) openScheduler(o Options) error {
	settings, err := config.LoadScheduler(o.Root)
	if err != nil {
		return err
	}
	if err := p.open(o, settings.Part); err != nil {
		return err
	}
	for _, problem := range settings.Problems {
		problem.Log(p.log)
	}
	node, err := scheduler.New(settings, p.identity, p.log)
	if err != nil {
		return err
	}
	p.run, p.status = node.Run, node.Status
	return nil
}

func (p *part) openModule(o Options) error {
	settings, err := config.LoadModule(o.Root)
	if err != nil {
		return err
	}
	if err := p.open(o, settings.Part); err != nil {
		return err
	}
	options := module.Options{Name: p.place.name, Log: p.log}
	if options.Settings, err = config.WatchModule(o.Root, p.log); err != nil {
		return err
	}
	if options.Queue, options.Staging, options.Runner, err = p.equip(settings.Part); err != nil {
		return err
	}
	m := module.New(options)
	p.run, p.status = func(ctx context.Context) error { m.Run(ctx); return nil }, m.Status
	return nil
}

func (p *part) openClient(o Options) error {
	settings, err := config.LoadClient(o.Root)
	if err != nil {
		return err
	}
	if err := p.open(o, settings.Part); err != nil {
		return err
	}
	options := client.Options{
		Name: p.place.name, Installation: p.identity.Installation, Basic: o.Basic, TaskLogs: logs.OpenTasks(settings.LogDir), Log: p.log,
	}
	if options.Settings, err = config.WatchClient(o.Root, p.log); err != nil {
		return err
	}
	if options.History, err = history.Open(settings.LogDir, p.place.suffix); err != nil {
		return err
	}
	p.onClose(func() { _ = options.History.Close() })

	tc := settings.Teamcenter()
	tc.Password = func() (string, error) { return options.Settings.Current().Password() }
	tc.Discriminator, tc.Log = "tcdispatch-"+p.identity.Installation+"-"+p.place.name, p.log
	pool, err := soa.NewPool(login.Masked(tc))
	if err != nil {
		return err
	}
	p.onClose(func() { _ = pool.Close() })
	options.TC, options.Files = soa.New(pool), fms.New(pool)

	if options.Queue, options.Staging, options.Plugins, err = p.equip(settings.Part); err != nil {
		return err
	}
	return p.openConsole(o, options, pool)
}

// equip gives what both a client and a module stand on.
func (p *part) equip(settings config.Part) (*queue.Conn, *staging.Area, *host.Runner, error) {
	area, err := p.identity.Area(settings)
	if err != nil {
		return nil, nil, nil, err
	}
	p.onClose(area.Close)
	conn, err := p.identity.Connect(settings.SchedulerAddrs)
	if err != nil {
		return nil, nil, nil, err
	}
	p.onClose(conn.Close)
	runner := host.NewRunner(host.Options{Root: settings.Root})
	p.onClose(runner.Close)
	return conn, area, runner, nil
}
