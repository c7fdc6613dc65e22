// Package packaging installs what packaging/dist.sh builds, and translates with it.
package packaging

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/integration/inspect"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// run runs a program that has to succeed, and gives all that it printed.
func run(t *testing.T, env []string, name string, args ...string) string {
	t.Helper()
	// A build with a cold cache takes the longest.
	ctx, cancel := context.WithTimeout(t.Context(), 12*time.Minute)
	defer cancel()
	// A file, unlike a pipe, needs no waiting for the background processes that inherit it.
	output, err := os.CreateTemp(t.TempDir(), "output")
	require.NoError(t, err)
	defer output.Close()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), output, output
	err = cmd.Run()
	printed := inspect.File(t, output.Name())
	require.NoError(t, err, "%s %s\n%s", name, args, printed)
	return printed
}

// dist builds one piece of the release from a checkout.
func dist(t *testing.T, checkout, piece string) string {
	dir := t.TempDir()
	// The last three spare the time that zip, gzip and dpkg-deb would spend on compressing.
	env := []string{"DIST=" + dir, "VERSION=v1.2.3-4-gabc", "ZIPOPT=-0", "GZIP=-1", "DPKG_DEB_COMPRESSOR_LEVEL=0"}
	run(t, env, filepath.Join(checkout, "packaging/dist.sh"), piece)
	files, err := filepath.Glob(filepath.Join(dir, "tcdispatch*"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	return files[0]
}

func TestDebInstallsAndTranslatesAsItsOwnUser(t *testing.T) {
	inspect.Need(t, "dpkg-deb", "unshare", "setpriv")
	harness.Need(t, "the right to make a mount namespace", exec.Command("unshare", "--mount", "true").Run())
	t.Parallel()
	deb := dist(t, harness.Repository(), "deb-"+runtime.GOARCH)
	tc := tcmock.Start(t, tcmock.Options{})
	printed := run(t, nil, "unshare", "--mount", "--pid", "--kill-child", "sh", "testdata/sandbox.sh", t.TempDir(), deb,
		tc.URL, fmt.Sprint(harness.FreePorts(t)))

	assert.Contains(t, printed, "version: 1.2.3+4+gabc\n")
	assert.Contains(t, printed, "after the purge: /var/lib/tcdispatch/DispatcherClient/conf/Service.properties\n")
	var results []string
	for _, dataset := range tc.Datasets() {
		if dataset.Relation == "IMAN_Rendering" {
			results = append(results, dataset.Files[0].Content)
		}
	}
	assert.Equal(t, []string{"tcdispatch\n"}, results, "the translator wrote its user's name")
}

func TestBinaryFromACloneRunsOutsideTheCheckout(t *testing.T) {
	harness.Need(t, "a git checkout", exec.Command("git", "-C", harness.Repository(), "rev-parse", "HEAD").Run())
	t.Parallel()
	clone, unpacked := filepath.Join(t.TempDir(), "clone"), t.TempDir()
	run(t, nil, "git", "clone", "--quiet", "--depth=1", "file://"+harness.Repository(), clone)
	run(t, nil, "tar", "-C", unpacked, "--strip-components=1", "-xzf", dist(t, clone, "linux-"+runtime.GOARCH))
	require.NoError(t, os.RemoveAll(clone))

	program := filepath.Join(unpacked, "tcdispatch")
	binary, err := elf.Open(program)
	require.NoError(t, err)
	defer binary.Close()
	assert.Nil(t, binary.Section(".interp"), "it is static")
	assert.Contains(t, inspect.File(t, filepath.Join(unpacked, "THIRD-PARTY.txt")), "Bitstream")
	assert.Contains(t, inspect.File(t, filepath.Join(unpacked, "systemd/tcdispatch.service")), "\nExecStart=/usr/bin/tcdispatch run\n")
	assert.Contains(t, run(t, nil, program, "--version"), "v1.2.3-4-gabc")

	site := harness.New(t, harness.Options{})
	root := site.NewRoot("main")
	root.Program = program
	root.Write("password", "dcproxy")
	root.Write("notes.txt", "Outside")
	root.Must("init", "--tc-url", site.TC.URL, "--password-file", "password", "--port", fmt.Sprint(root.Port), "--console", "off")
	root.Start()
	root.Must("request", "create", "TCDISPATCH/texttopdf", "--file", "notes.txt", "--out", "results")
	assert.Equal(t, "Outside", strings.TrimSpace(inspect.Pages(t, inspect.File(t, root.Path("results/notes.pdf")))[0]))
}
