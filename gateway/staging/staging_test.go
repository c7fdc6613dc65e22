package staging

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testNode is a file server. Who may connect is the scheduler's business, and tested there.
type testNode struct {
	*Area
	addr string
	tls  *tls.Config
	stop func()
}

func startNode(t testing.TB, dir string, peersAreModules bool) *testNode {
	certificates := httptest.NewTLSServer(nil)
	certificates.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	n := &testNode{
		Area: openArea(t, dir),
		addr: fmt.Sprint("127.0.0.1:", listener.Addr().(*net.TCPAddr).Port-PortOffset),
		tls:  certificates.Client().Transport.(*http.Transport).TLSClientConfig,
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		assert.NoError(t, n.Serve(ctx, listener, certificates.TLS, func(*tls.ConnectionState) (context.Context, bool, error) {
			return ctx, peersAreModules, nil
		}))
	}()
	n.stop = func() { cancel(); <-done }
	t.Cleanup(n.stop)
	return n
}

func openArea(t testing.TB, dir string, nodes ...*testNode) *Area {
	var config *tls.Config
	var addrs []string
	for _, n := range nodes {
		config, addrs = n.tls, append(addrs, n.addr)
	}
	area, err := Open(dir, "ours", config, addrs)
	require.NoError(t, err)
	t.Cleanup(area.Close)
	return area
}

var sample = map[string]string{"a.txt": "alpha", "empty": "", "deep/er/ünï code.prt": strings.Repeat("x", 700_000)}

func write(t testing.TB, dir string, files map[string]string) {
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
	}
}

// read gives the files under dir, without our own.
func read(t testing.TB, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.Contains(entry.Name(), MarkerName) {
			content, _ := os.ReadFile(filepath.Join(dir, name))
			files[name] = string(content)
		}
		return err
	}))
	return files
}

func offer(t testing.TB, client *Area) (string, Bundle) {
	dir, err := client.Create("U1", "claim")
	require.NoError(t, err)
	write(t, dir, sample)
	inputs, err := client.Offer(t.Context(), dir)
	require.NoError(t, err)
	return dir, inputs
}

func TestRoundTripInEveryLayout(t *testing.T) {
	t.Parallel()
	// The folders of the client, the node, the module, and the client that collects.
	for _, layout := range []string{"aaaa", "aaba", "abaa", "abba", "abca", "aaad", "aabd", "abcd"} {
		t.Run(layout, func(t *testing.T) {
			t.Parallel()
			base := t.TempDir()
			folder := func(i int) string { return filepath.Join(base, layout[i:i+1]) }
			node := startNode(t, folder(1), false)
			client, module, collector := openArea(t, folder(0), node), openArea(t, folder(2), node), openArea(t, folder(3), node)

			dir, inputs := offer(t, client)
			assert.Equal(t, layout[1] != 'a', inputs.Sent)
			work, err := module.Fetch(t.Context(), inputs, 2)
			require.NoError(t, err)
			assert.Equal(t, layout[2] == 'a', work.Dir == dir, "a shared folder is used as it is")
			assert.Equal(t, sample, read(t, work.Dir))
			assert.Equal(t, "result-2", filepath.Base(work.ResultDir))

			made := map[string]string{"0/out.jt": "solid"}
			write(t, work.ResultDir, made)
			require.NoError(t, os.Mkdir(filepath.Join(work.ResultDir, "1"), 0o777))
			results, err := work.Return(t.Context())
			require.NoError(t, err)
			work.Close()

			var collected, resultDir string
			for range 2 {
				collected, resultDir, err = collector.Collect(t.Context(), inputs, results)
				require.NoError(t, err)
				assert.Equal(t, made, read(t, resultDir))
				assert.DirExists(t, filepath.Join(resultDir, "1"))
				assert.FileExists(t, filepath.Join(collected, "a.txt"))
			}
			collector.Discard(t.Context(), collected, inputs)
			client.Sweep(func(string) bool { return false })
			assert.Empty(t, read(t, base))
		})
	}
}

func TestDamageIsLoss(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(dir string){
		"deleted":   func(dir string) { _ = os.RemoveAll(dir) },
		"truncated": func(dir string) { write(t, dir, map[string]string{"a.txt": "al"}) },
		"changed":   func(dir string) { write(t, dir, map[string]string{"a.txt": "alphA"}) },
	} {
		for _, shared := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " shared ", shared), func(t *testing.T) {
				node := startNode(t, t.TempDir(), false)
				client := openArea(t, node.dir, node)
				module := client
				if !shared {
					module = openArea(t, t.TempDir(), node)
				}
				dir, inputs := offer(t, client)
				work, err := module.Fetch(t.Context(), inputs, 1)
				require.NoError(t, err)
				write(t, work.ResultDir, sample)
				results, err := work.Return(t.Context())
				require.NoError(t, err)

				damage(filepath.Join(dir, "result"))
				_, _, err = client.Collect(t.Context(), inputs, results)
				require.ErrorIs(t, err, ErrLost)
				damage(dir)
				_, err = module.Fetch(t.Context(), inputs, 2)
				require.ErrorIs(t, err, ErrLost)
			})
		}
	}
}

func TestADeadNodeIsAWaitAloneAndALossInACluster(t *testing.T) {
	t.Parallel()
	first, second := startNode(t, t.TempDir(), false), startNode(t, t.TempDir(), false)
	client := openArea(t, t.TempDir(), first, second)
	_, inputs := offer(t, client)
	if len(read(t, first.dir)) == 0 {
		first, second = second, first
	}
	wary := openArea(t, t.TempDir(), first, second)
	wary.nodes.all[0].failedAt.Store(new(time.Now()))
	_, err := wary.Fetch(t.Context(), inputs, 1)
	require.NoError(t, err, "a node that failed lately is still asked before its files count as lost")
	first.stop()

	_, err = openArea(t, t.TempDir(), first).Fetch(t.Context(), inputs, 1)
	require.ErrorIs(t, err, ErrAway)
	module := openArea(t, t.TempDir(), first, second)
	_, err = module.Fetch(t.Context(), inputs, 1)
	require.ErrorIs(t, err, ErrLost)

	_, inputs = offer(t, client)
	work, err := module.Fetch(t.Context(), inputs, 1)
	require.NoError(t, err)
	assert.Equal(t, sample, read(t, work.Dir))
}

func TestAModuleReachesOnlyItsOwnTask(t *testing.T) {
	t.Parallel()
	node := startNode(t, t.TempDir(), true)
	dir, inputs := offer(t, openArea(t, node.dir, node))
	write(t, node.dir, map[string]string{"private": "alpha"})
	module := openArea(t, t.TempDir(), node)

	guessed := inputs
	guessed.Secret = "guess"
	_, err := module.Fetch(t.Context(), guessed, 1)
	require.ErrorIs(t, err, ErrLost)

	outside := inputs
	outside.Files = []File{inputs.Files[0]}
	outside.Files[0].Path = "../../private"
	_, err = module.Fetch(t.Context(), outside, 1)
	require.ErrorContains(t, err, "cannot be the name")

	require.ErrorContains(t, module.nodes.upload(t.Context(), dir, inputs), "a module's credential may only")
	inputs.Results = "../elsewhere"
	require.ErrorContains(t, module.nodes.upload(t.Context(), dir, inputs), "names no task")
}

func TestALinkAmongTheResultsFails(t *testing.T) {
	t.Parallel()
	node := startNode(t, t.TempDir(), false)
	area := openArea(t, node.dir, node)
	dir, inputs := offer(t, area)
	work, err := area.Fetch(t.Context(), inputs, 1)
	require.NoError(t, err)
	require.NoError(t, os.Symlink(filepath.Join(dir, "a.txt"), filepath.Join(work.ResultDir, "out")))
	_, err = work.Return(t.Context())
	require.ErrorContains(t, err, `"out" is a link`)
	require.NotErrorIs(t, err, ErrLost)
}

func TestOnlyOurOwnFoldersAreTouched(t *testing.T) {
	t.Parallel()
	area := openArea(t, t.TempDir())
	theirs := map[string]string{"DC/U1/part.prt": "Siemens' client staged this"}
	write(t, area.dir, theirs)
	other, err := Open(area.dir, "another", nil, nil)
	require.NoError(t, err)
	create := func(a *Area, task, claim string) string {
		dir, err := a.Create(task, claim)
		require.NoError(t, err)
		require.Equal(t, filepath.Join(area.dir, "DC"), filepath.Dir(dir))
		return filepath.Base(dir)
	}
	assert.Equal(t, "U1-2", create(other, "U1", "a"))
	assert.Equal(t, "U1-3", create(area, "U1", "a"))
	assert.Equal(t, "U1-4", create(area, "U1", "b"))
	assert.Equal(t, "U1-3", create(area, "U1", "a"), "a claim's own folder is replaced")
	for _, task := range []string{"", "..", "../../x", `a\b`, strings.Repeat("é", 500)} {
		create(area, task, "c")
	}

	area.Discard(t.Context(), filepath.Join(area.dir, "DC", "U1"), Bundle{})
	area.Discard(t.Context(), filepath.Join(area.dir, "DC", "U1-4"), Bundle{Claim: "a"})
	area.Sweep(func(claim string) bool { return claim == "b" })
	left, _ := fs.Glob(os.DirFS(area.dir), "DC/*")
	assert.Equal(t, []string{"DC/U1", "DC/U1-2", "DC/U1-4"}, left)
	assert.Equal(t, theirs, read(t, area.dir))
}

func TestAbandonedCopiesAreRemoved(t *testing.T) {
	t.Parallel()
	node := startNode(t, t.TempDir(), false)
	_, inputs := offer(t, openArea(t, t.TempDir(), node))
	module := openArea(t, t.TempDir(), node)
	work, err := module.Fetch(t.Context(), inputs, 1)
	require.NoError(t, err)

	openArea(t, module.dir)
	assert.False(t, work.Lost(), "a live module's copies stay")
	require.NoError(t, module.scratch.lock.Unlock()) // as its death would
	openArea(t, module.dir)
	assert.True(t, work.Lost())

	dead := func(string) bool { return false }
	node.SweepCopies(dead)
	assert.NotEmpty(t, read(t, node.dir), "a new copy may be about to be queued")
	old := time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes((&transfer{Bundle: inputs, area: node.Area}).copyDir(), old, old))
	node.SweepCopies(func(claim string) bool { return claim == "claim" })
	assert.NotEmpty(t, read(t, node.dir))
	node.SweepCopies(dead)
	assert.Empty(t, read(t, node.dir))
}

func TestFull(t *testing.T) {
	t.Parallel()
	assert.False(t, Unusable(&fs.PathError{Err: syscall.EACCES}))
	assert.NoError(t, openArea(t, t.TempDir()).Probe())
	if runtime.GOOS == "linux" {
		assert.True(t, Unusable(os.WriteFile("/dev/full", []byte("x"), 0)))
	}
}

// BenchmarkFetch moves one large file to a module, beside the same through plain HTTP with no checksum.
func BenchmarkFetch(b *testing.B) {
	const size = 256 << 20
	node := startNode(b, b.TempDir(), false)
	client, module := openArea(b, node.dir, node), openArea(b, b.TempDir(), node)
	dir, err := client.Create("U1", "claim")
	require.NoError(b, err)
	require.NoError(b, os.WriteFile(filepath.Join(dir, "big"), make([]byte, size), 0o666))
	inputs, err := client.Offer(b.Context(), dir)
	require.NoError(b, err)
	b.Run("staging", func(b *testing.B) {
		b.SetBytes(size)
		b.ReportAllocs()
		for b.Loop() {
			work, err := module.Fetch(b.Context(), inputs, 1)
			require.NoError(b, err)
			work.Close()
		}
	})
	for name, start := range map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer} {
		b.Run(name, func(b *testing.B) {
			plain := start(http.FileServer(http.Dir(dir)))
			defer plain.Close()
			b.SetBytes(size)
			for b.Loop() {
				reply, err := plain.Client().Get(plain.URL + "/big")
				require.NoError(b, err)
				file, err := os.Create(filepath.Join(module.dir, "big"))
				require.NoError(b, err)
				_, err = io.Copy(file, reply.Body)
				require.NoError(b, err)
				_, _, _ = reply.Body.Close(), file.Close(), os.Remove(file.Name())
			}
		})
	}
}

// BenchmarkShared is what a request with one small file pays where all parts share the folder.
func BenchmarkShared(b *testing.B) {
	node := startNode(b, b.TempDir(), false)
	area := openArea(b, node.dir, node)
	b.ReportAllocs()
	for b.Loop() {
		dir, _ := area.Create("U1", "claim")
		_ = os.WriteFile(filepath.Join(dir, "in"), []byte("in"), 0o666)
		inputs, _ := area.Offer(b.Context(), dir)
		work, _ := area.Fetch(b.Context(), inputs, 1)
		_ = os.WriteFile(filepath.Join(work.ResultDir, "out"), []byte("out"), 0o666)
		results, _ := work.Return(b.Context())
		_, _, err := area.Collect(b.Context(), inputs, results)
		require.NoError(b, err)
		area.Discard(b.Context(), dir, inputs)
	}
}
