// Package wire is the gRPC protocol that package plugins serves and package host speaks.
package wire

//go:generate protoc --go_out=. --go_opt=paths=source_relative --go-grpc_out=. --go-grpc_opt=paths=source_relative wire.proto

import (
	"context"
	"time"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

// Version is the protocol's. A host runs only plugins built for the same one.
const Version = 2

// Handshake tells a plugin that a host started it. It is no secret.
var Handshake = plugin.HandshakeConfig{MagicCookieKey: "TCDISPATCH_PLUGIN", MagicCookieValue: "translator"}

const (
	// Grace is how long a cancelled step has to return. With the kill that follows, it fits in 5 s.
	Grace = 3 * time.Second
	// ExitUnconfirmed is the exit code of a plugin that killed its task for want of confirmation.
	ExitUnconfirmed = 75
	// MaxMessage leaves room for the largest SOA reply.
	MaxMessage = 512 << 20
	// Window is fixed, which spares each task the pings by which gRPC would size it.
	Window = 1 << 20
)

// Name is the one member of [Plugins].
const Name = "tcdispatch"

// Plugins gives go-plugin the protocol. A host passes nil.
func Plugins(server PluginServer) map[int]plugin.PluginSet {
	return map[int]plugin.PluginSet{Version: {Name: &adapter{server: server}}}
}

type adapter struct {
	plugin.NetRPCUnsupportedPlugin
	server PluginServer
}

func (a *adapter) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	RegisterPluginServer(s, a.server)
	return nil
}

func (*adapter) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return NewPluginClient(conn), nil
}

// Variables are those by which go-plugin instructs a plugin. A host must not pass on its own, nor a plugin to its children.
var Variables = []string{
	Handshake.MagicCookieKey, "PLUGIN_MIN_PORT", "PLUGIN_MAX_PORT", "PLUGIN_PROTOCOL_VERSIONS", "PLUGIN_CLIENT_CERT",
	"PLUGIN_MULTIPLEX_GRPC", plugin.EnvUnixSocketDir, plugin.EnvUnixSocketGroup,
}
