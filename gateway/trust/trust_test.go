package trust

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

func open(t *testing.T, root string, part queue.Part) *Identity {
	id, err := Open(root, part)
	require.NoError(t, err)
	return id
}

func write(t *testing.T, root, name, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
}

func invite(t *testing.T, root string, who Invitee) (string, error) {
	settings, err := config.LoadScheduler(root)
	require.NoError(t, err)
	out := filepath.Join(t.TempDir(), "invitation")
	_, _, err = Invite(settings, who, out)
	return out, err
}

func join(t *testing.T, founder, root string, who Invitee) Joined {
	out, err := invite(t, founder, who)
	require.NoError(t, err)
	joined, err := Join(root, out)
	require.NoError(t, err)
	return joined
}

// handshake connects as a part connects to the scheduler.
func handshake(t *testing.T, client, server *Identity) error {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", server.TLS(func(Member) error { return nil }))
	require.NoError(t, err)
	defer listener.Close()
	served := make(chan error)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			err = errors.Join(conn.(*tls.Conn).Handshake(), conn.(*tls.Conn).NetConn().Close())
		}
		served <- err
	}()
	conn, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()
	return errors.Join(tls.Client(conn, client.TLS(SchedulerOnly)).Handshake(), <-served)
}

func TestPartsThatStartAtOnceFoundOneInstallation(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	_, err := Find(root)
	require.ErrorIs(t, err, ErrNone)
	ids := make([]*Identity, 12)
	var wg sync.WaitGroup
	for i := range ids {
		wg.Go(func() { ids[i], _ = Open(root, parts[i%3]) })
	}
	wg.Wait()
	for _, id := range ids {
		require.NotNil(t, id)
		assert.Regexp(t, `^[a-z0-9]{8,16}$`, id.Installation)
		assert.NoError(t, handshake(t, id, ids[2]))
	}
	assert.ErrorContains(t, handshake(t, ids[1], ids[0]), "not a scheduler's")
	assert.ErrorContains(t, handshake(t, open(t, t.TempDir(), queue.Module), ids[2]), "tcdispatch invite")
	info, err := os.Stat(authorityFile(root))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestACopyIsAnotherInstallationUntilToldThatItMoved(t *testing.T) {
	t.Parallel()
	root, copied := t.TempDir(), t.TempDir()
	original := open(t, root, queue.Scheduler)
	require.NoError(t, os.CopyFS(copied, os.DirFS(root)))

	id := open(t, copied, queue.Client)
	assert.NotEqual(t, original.Installation, id.Installation)
	assert.Equal(t, id.Installation, open(t, copied, queue.Module).Installation)
	assert.Contains(t, id.Notice, `set "home" to ""`)
	assert.Error(t, handshake(t, id, original))

	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(root, link))
	assert.Equal(t, original.Installation, open(t, link, queue.Client).Installation)

	a, err := readFile[authority](authorityFile(copied), "")
	require.NoError(t, err)
	a.Home = ""
	require.NoError(t, writeFile(authorityFile(copied), a))
	assert.NoError(t, handshake(t, open(t, copied, queue.Client), original))
	again := t.TempDir()
	require.NoError(t, os.CopyFS(again, os.DirFS(copied)))
	assert.NotEqual(t, original.Installation, open(t, again, queue.Client).Installation)
}

func TestABadFileIsNamedAndKept(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		"":                         "is damaged",
		"null":                     "is damaged",
		`{"format":1}`:             "is damaged",
		`{"format":1,"key":"AAA"}`: "is damaged",
		`{"format":2,"key":{}}`:    "upgrade tcdispatch",
	} {
		root := t.TempDir()
		write(t, root, "Scheduler/conf/authority.json", content)
		_, err := Open(root, queue.Client)
		assert.ErrorContains(t, err, want)
		_, err = Join(t.TempDir(), authorityFile(root))
		assert.ErrorContains(t, err, want)
		kept, _ := os.ReadFile(authorityFile(root))
		assert.Equal(t, content, string(kept))
	}
}

func TestInviteJoinRevoke(t *testing.T) {
	t.Parallel()
	founder, root := t.TempDir(), t.TempDir()
	write(t, founder, config.SchedulerFile, "Host=tc1.example\nPort=3001")
	write(t, root, config.ModuleFile, "#Scheduler.URL=host:2001\nMaximumTasks=7")
	services := []request.Service{{Provider: "ACME", Name: "a b&c"}}
	joined := join(t, founder, root, Invitee{Part: queue.Module, Services: services})
	assert.Equal(t, "module-1", joined.Name)

	settings, _ := config.LoadModule(root)
	assert.Equal(t, []string{"tc1.example:3001"}, settings.SchedulerAddrs)
	assert.Equal(t, 7, settings.MaximumTasks)
	assert.Equal(t, []queue.Part{queue.Module}, Parts(root))
	id := open(t, root, queue.Module)
	assert.Equal(t, services, id.Services)
	assert.NoError(t, handshake(t, id, open(t, founder, queue.Scheduler)))
	_, err := Open(root, queue.Client)
	assert.ErrorContains(t, err, "tcdispatch invite client")
	_, err = invite(t, root, Invitee{Part: queue.Module})
	assert.ErrorContains(t, err, "the root that founded it")
	_, err = Revoke(root, "module-1")
	assert.ErrorContains(t, err, "revoke on the scheduler's machine")

	_, err = invite(t, founder, Invitee{Part: queue.Client, Name: "module-1"})
	assert.ErrorContains(t, err, "is in force")
	_, err = Revoke(founder, "modul-1")
	assert.ErrorContains(t, err, "those in force are module-1")
	entry, err := Revoke(founder, "module-1")
	require.NoError(t, err)
	assert.Equal(t, id.ID, entry.ID)
	assert.Empty(t, join(t, founder, root, Invitee{Part: queue.Module, Name: "module-1"}).Added, "the root has its address already")

	own, err := invite(t, founder, Invitee{Part: queue.Module})
	require.NoError(t, err)
	_, err = Join(founder, own)
	assert.ErrorContains(t, err, "this root wrote the invitation")
}

func TestEachInvitedNodeGetsItsOwnAddress(t *testing.T) {
	t.Parallel()
	founder := t.TempDir()
	_, err := invite(t, founder, Invitee{Part: queue.Scheduler})
	require.ErrorContains(t, err, "Peers=")
	write(t, founder, config.SchedulerFile, "Host=b\nPeers=a:2001,b:2001,c:3001\nLicence.nx=2")
	for _, host := range []string{"a", "c"} {
		root := t.TempDir()
		join(t, founder, root, Invitee{Part: queue.Scheduler})
		settings, err := config.LoadScheduler(root)
		require.NoError(t, err)
		assert.Equal(t, host, settings.Host)
		assert.Equal(t, "a:2001,b:2001,c:3001", strings.Join(settings.Peers, ","))
		assert.Equal(t, map[string]int{"nx": 2}, settings.Licences)
	}
	_, err = invite(t, founder, Invitee{Part: queue.Scheduler})
	assert.ErrorContains(t, err, "revoke it first")
}

func TestMergeNeverUndoesARevocation(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	a, b := Member{ID: "a"}, Member{ID: "b"}
	require.NoError(t, Merge(root, []Entry{{Member: a, Revoked: true}, {Member: b}}))
	require.NoError(t, Merge(root, []Entry{{Member: b, Revoked: true}, {Member: a}}))
	members, err := Members(root)
	require.NoError(t, err)
	assert.Equal(t, []Entry{{Member: a, Revoked: true}, {Member: b, Revoked: true}}, members)
}

func TestAFileIsNeverOverwrittenButAnInvitationMayBeRepeated(t *testing.T) {
	t.Parallel()
	founder, who := t.TempDir(), Invitee{Part: queue.Module, Name: "cad1"}
	out, err := invite(t, founder, who)
	require.NoError(t, err)
	settings, _ := config.LoadScheduler(founder)
	_, _, err = Invite(settings, who, out)
	require.NoError(t, err)
	_, _, err = Invite(settings, Invitee{Part: queue.Module}, out)
	require.ErrorContains(t, err, "exists")
	_, _, err = Invite(settings, who, authorityFile(founder))
	require.ErrorContains(t, err, "exists")
	members, _ := Members(founder)
	assert.Len(t, members, 1)
}

func TestSudoLeavesAnotherUsersRootAlone(t *testing.T) {
	root := t.TempDir()
	if os.Geteuid() != 0 {
		t.Skip("skipped: only root can give a folder away")
	}
	require.NoError(t, os.Chown(root, 54321, 54321))
	_, err := Open(root, queue.Client)
	assert.ErrorContains(t, err, "sudo -u '#54321'")
	settings, _ := config.LoadScheduler(root)
	_, _, err = Invite(settings, Invitee{Part: queue.Module}, filepath.Join(t.TempDir(), "letter"))
	assert.ErrorContains(t, err, "sudo -u")
	left, _ := os.ReadDir(root)
	assert.Empty(t, left)
}
