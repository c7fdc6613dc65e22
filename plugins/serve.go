package plugins

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/tcdispatch/tcdispatch/plugins/internal/tree"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
)

var hosted = os.Getenv(wire.Handshake.MagicCookieKey) == wire.Handshake.MagicCookieValue

// Hosted reports whether tcdispatch started this process as a plugin, for a program that has other uses too.
func Hosted() bool { return hosted }

// Serve offers p to the tcdispatch that started this program. Call it from main, before printing
// anything to standard output; what a step prints later goes to its task's log.
//
// The process serves one step at a time, and stays for the next. When it is no longer wanted,
// Serve closes a Translator that is an [io.Closer] and returns, which leaves main a moment to clean up.
func Serve(p Plugin) {
	if !Hosted() {
		fmt.Fprintln(os.Stderr, "This is a plugin of tcdispatch, which starts it when there is work. Name it in translator.xml,\n"+
			"then try it with: tcdispatch plugin run PROVIDER/service FILE")
		os.Exit(1)
	}
	if err := tree.Lead(); err != nil {
		fmt.Fprintln(os.Stderr, "cannot keep track of child processes:", err)
		os.Exit(1)
	}
	// The host's death brings SIGTERM, perhaps several times, and then SIGPIPE. None may kill this process
	// before its children, so they are caught for good. Unlike Ignore, Notify is not inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGTERM, syscall.SIGHUP)
	ctx, end := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	s := &session{plugin: p, ctx: ctx, end: end}
	go func() {
		defer end()
		plugin.Serve(&plugin.ServeConfig{
			HandshakeConfig:  wire.Handshake,
			VersionedPlugins: wire.Plugins(s),
			Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
			GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
				return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(wire.MaxMessage),
					grpc.StaticStreamWindowSize(wire.Window), grpc.StaticConnWindowSize(wire.Window))...)
			},
		})
	}()
	<-ctx.Done()
	time.AfterFunc(wire.Grace, func() { s.die(1) })
	s.working.Lock()
	if closer, ok := p.Translator.(io.Closer); ok {
		_ = closer.Close() // nobody is left to tell
	}
	if tree.HasChildren() {
		tree.KillOthers()
	}
}

// die ends this process and all that it started.
func (s *session) die(code int) {
	s.dying.Store(true)
	tree.KillOthers()
	os.Exit(code)
}
