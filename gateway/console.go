package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/client"
	"github.com/tcdispatch/tcdispatch/gateway/console"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// addressFile, beside a client's lock, holds the address at which its console really is.
const addressFile = ".console"

// openConsole makes the part a client with its console.
func (p *part) openConsole(o Options, options client.Options, pool *soa.Pool) error {
	settings := options.Settings.Current()
	c, shown, err := console.Open(console.Options{
		Client: options, Listen: cmp.Or(o.Console, settings.ConsoleListen), Calls: pool.Counts,
		Journal: filepath.Join(settings.LogDir, "Console", p.place.label()+".record"),
	})
	if err != nil {
		return err
	}
	p.onClose(c.Close)
	p.onClose(func() { _ = os.Remove(p.place.base + addressFile) })
	p.run, p.status = func(ctx context.Context) error { c.Run(ctx); return nil }, shown.Status
	return os.WriteFile(p.place.base+addressFile, []byte(c.URL), 0o640)
}

// ConsoleURL gives the address of the console of the root's running client of that name or, with none, of the first that serves one.
func ConsoleURL(root, name string) (string, error) {
	clients := localParts(root, queue.Client)
	// The first client has the shortest label.
	slices.SortStableFunc(clients, func(a, b localPart) int { return len(a.base) - len(b.base) })
	why := errors.New("no client is running in this root, and it is the client that serves the console: start one with `tcdispatch run`")
	if name != "" {
		why = fmt.Errorf("no client named %q is running in this root: `tcdispatch status` lists them", name)
	}
	for _, p := range clients {
		if name != "" && p.Name != name {
			continue
		}
		// Until a client has a status, an address beside it may be that of one that was killed.
		_, starting := os.Stat(p.base + statusFile)
		url, err := os.ReadFile(p.base + addressFile)
		switch {
		case starting != nil || err != nil:
			why = errors.New("the client is still starting: try again in a moment")
		case len(url) == 0:
			why = fmt.Errorf("the client %s runs with its console off: set Console.Listen, or start it with --console HOST:PORT", p.Name)
		default:
			return string(url), nil
		}
	}
	return "", why
}

// ConsoleLink gives a link that logs in to the console that ConsoleURL finds.
func ConsoleLink(root, name string) (string, error) {
	url, err := ConsoleURL(root, name)
	if err != nil {
		return "", err
	}
	return console.Link(root, url)
}
