package failover

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"
	"github.com/testcontainers/testcontainers-go"
	testnetwork "github.com/testcontainers/testcontainers-go/network"

	"github.com/tcdispatch/tcdispatch/integration/harness"
)

// ownerLabel holds the id of the process that made a container or a network.
const ownerLabel = "tcdispatch.test"

// The image is built once, from the project's Dockerfile, and removed by TestMain.
var (
	imageTag  = fmt.Sprint("test-", os.Getpid())
	image     = "tcdispatch:" + imageTag
	owned     = map[string]string{ownerLabel: fmt.Sprint(os.Getpid())}
	imageOnce sync.Once
	imageErr  error
	// docker is set once the engine has answered.
	docker *testcontainers.DockerClient
)

var reachDocker = sync.OnceValue(func() (err error) {
	// No registry need be reachable: the reaper's image is the only one that would be pulled.
	_ = os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true")
	defer func() {
		if p := recover(); p != nil { // which is how the library says that it found no engine
			err = fmt.Errorf("%v", p)
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	engine, err := testcontainers.NewDockerClientWithOpts(ctx)
	if err == nil {
		_, err = engine.Ping(ctx, client.PingOptions{})
	}
	if err == nil {
		docker = engine
		removeOrphans(ctx)
	}
	return err
})

// removeOrphans does the reaper's job late: a run that is interrupted leaves its containers running.
func removeOrphans(ctx context.Context) {
	filters := make(client.Filters).Add("label", ownerLabel)
	orphan := func(labels map[string]string) bool {
		_, err := os.Stat("/proc/" + labels[ownerLabel])
		return errors.Is(err, os.ErrNotExist)
	}
	containers, _ := docker.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: filters})
	for _, c := range containers.Items {
		if orphan(c.Labels) {
			_, _ = docker.ContainerRemove(ctx, c.ID, client.ContainerRemoveOptions{Force: true})
			_, _ = docker.ImageRemove(ctx, c.Image, client.ImageRemoveOptions{PruneChildren: true}) // refused until its last container has gone
		}
	}
	networks, _ := docker.NetworkList(ctx, client.NetworkListOptions{Filters: filters})
	for _, n := range networks.Items {
		if orphan(n.Labels) {
			_, _ = docker.NetworkRemove(ctx, n.ID, client.NetworkRemoveOptions{})
		}
	}
}

func needImage(t *testing.T) {
	harness.Need(t, "a Docker engine on this machine", reachDocker())
	bin := filepath.Dir(harness.Program(t, "tcdispatch"))
	imageOnce.Do(func() { imageErr = buildImage(bin) })
	require.NoError(t, imageErr)
}

func buildImage(bin string) error {
	dir, err := os.MkdirTemp("", "image")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = os.Mkdir(filepath.Join(dir, "bin"), 0o755)
	for name, from := range map[string]string{"Dockerfile": harness.Repository(), "bin/tcdispatch": bin, "bin/tcmock": bin} {
		content, readErr := os.ReadFile(filepath.Join(from, filepath.Base(name)))
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(dir, name), content, 0o755))
	}
	if err != nil {
		return err
	}
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return err
	}
	defer provider.Close()
	ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
	defer cancel()
	_, err = provider.BuildImage(ctx, &testcontainers.ContainerRequest{
		FromDockerfile: testcontainers.FromDockerfile{Context: dir, Repo: "tcdispatch", Tag: imageTag, KeepImage: true},
	})
	return err
}

func removeImage() {
	if docker != nil {
		_, _ = docker.ImageRemove(context.Background(), image, client.ImageRemoveOptions{Force: true, PruneChildren: true})
	}
}

// subnet runs each root as a machine of its own, on a network that leads nowhere but to the test.
// A machine sees its own root and no other.
type subnet struct {
	t      *testing.T
	name   string
	prefix netip.Prefix

	mu    sync.Mutex
	hosts map[string]netip.Addr
	// smallDisks names the roots whose staging folder is a tmpfs of 8 MiB.
	smallDisks map[string]bool
}

func newNetwork(t *testing.T) *subnet {
	needImage(t)
	for try := 1; ; try++ {
		// 198.18.0.0/15 is set aside for tests (RFC 2544). A subnet that is in use is refused.
		prefix := netip.PrefixFrom(netip.AddrFrom4([4]byte{198, byte(18 + rand.IntN(2)), byte(rand.IntN(256)), 0}), 24)
		made, err := testnetwork.New(t.Context(), testnetwork.WithInternal(), testnetwork.WithLabels(owned),
			testnetwork.WithIPAM(&network.IPAM{Config: []network.IPAMConfig{{Subnet: prefix, Gateway: prefix.Addr().Next()}}}))
		if err == nil {
			testcontainers.CleanupNetwork(t, made)
			return &subnet{t: t, name: made.Name, prefix: prefix, hosts: map[string]netip.Addr{}, smallDisks: map[string]bool{}}
		}
		require.Less(t, try, 10, err)
	}
}

func (s *subnet) TestHost() string { return s.prefix.Addr().Next().String() }

func (s *subnet) Host(root string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.hosts[root]; !known {
		addr := s.prefix.Addr().As4()
		addr[3] = byte(10 + len(s.hosts))
		s.hosts[root] = netip.AddrFrom4(addr)
	}
	return s.hosts[root].String()
}

func (s *subnet) Launch(r *harness.Root, args []string, log *os.File) (harness.Handle, error) {
	m := &machine{subnet: s, log: log, addr: netip.MustParseAddr(r.Host)}
	// The test runs commands in the same root, which under another host name would be a copy.
	hostname, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
	defer cancel()
	probe := harness.Program(s.t, "probe")
	m.DockerContainer, err = testcontainers.Run(ctx, image,
		testcontainers.WithLogger(quiet{}), testcontainers.WithLabels(owned),
		testcontainers.WithCmd(append([]string{"--root", r.Dir}, args...)...),
		testcontainers.WithEnv(map[string]string{"TMPDIR": r.Temp}),
		testnetwork.WithNetworkName(nil, s.name),
		testcontainers.WithConfigModifier(func(c *container.Config) {
			c.Hostname, c.User = hostname, fmt.Sprint(os.Getuid(), ":", os.Getgid())
		}),
		testcontainers.WithHostConfigModifier(func(c *container.HostConfig) {
			c.Init = new(true)
			c.Binds = []string{r.Dir + ":" + r.Dir, r.Temp + ":" + r.Temp, probe + ":" + probe + ":ro"}
			if s.smallDisks[r.Name] {
				c.Tmpfs = map[string]string{r.Path("Stage"): "size=8m,mode=1777"}
			}
		}),
		testcontainers.WithEndpointSettingsModifier(func(endpoints map[string]*network.EndpointSettings) { endpoints[s.name] = m.endpoint() }))
	testcontainers.CleanupContainer(s.t, m.DockerContainer, testcontainers.StopTimeout(0))
	return m, err
}

type quiet struct{}

func (quiet) Printf(string, ...any) {}

// machine is one container. A freeze stops its translators too, as a paused virtual machine would.
type machine struct {
	*testcontainers.DockerContainer
	subnet *subnet
	addr   netip.Addr
	log    *os.File
}

func (m *machine) endpoint() *network.EndpointSettings {
	return &network.EndpointSettings{IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: m.addr}}
}

func (m *machine) signal(name string) {
	_, _ = docker.ContainerKill(context.Background(), m.ID, client.ContainerKillOptions{Signal: name})
}

func (m *machine) Kill() {
	m.Thaw()
	m.signal("KILL")
}

func (m *machine) Terminate() { m.signal("TERM") }

func (m *machine) Freeze() {
	_, err := docker.ContainerPause(context.Background(), m.ID, client.ContainerPauseOptions{})
	require.NoError(m.subnet.t, err)
}

func (m *machine) Thaw() {
	_, _ = docker.ContainerUnpause(context.Background(), m.ID, client.ContainerUnpauseOptions{})
}

func (m *machine) Wait() int {
	ctx := context.Background()
	if logs, err := docker.ContainerLogs(ctx, m.ID, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Follow: true}); err == nil {
		_, _ = stdcopy.StdCopy(m.log, m.log, logs)
		_ = logs.Close()
	}
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	defer cancel()
	waiting := docker.ContainerWait(ctx, m.ID, client.ContainerWaitOptions{})
	select {
	case wait := <-waiting.Result:
		return int(wait.StatusCode)
	case err := <-waiting.Error:
		fmt.Fprintln(m.log, "its status is unknown:", err)
		return -1
	}
}

// cutOff pulls a machine's cable, and gives the function that puts it back.
func cutOff(p *harness.Process) (reconnect func()) {
	m := p.Handle.(*machine)
	t := m.subnet.t
	_, err := docker.NetworkDisconnect(t.Context(), m.subnet.name, client.NetworkDisconnectOptions{Container: m.ID})
	require.NoError(t, err)
	return func() {
		_, err := docker.NetworkConnect(t.Context(), m.subnet.name, client.NetworkConnectOptions{Container: m.ID, EndpointConfig: m.endpoint()})
		require.NoError(t, err)
	}
}

// inside gives the path by which the test reaches a file as a machine sees it.
func inside(p *harness.Process, path string) string {
	m := p.Handle.(*machine)
	state, err := m.State(m.subnet.t.Context())
	require.NoError(m.subnet.t, err)
	return fmt.Sprint("/proc/", state.Pid, "/root", path)
}
