package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// BinVariable names a folder of programs that are built already, for trying another build.
const BinVariable = "TCDISPATCH_TEST_BIN"

// Repository gives the top folder of the project's source.
func Repository() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Dir(filepath.Dir(filepath.Dir(file)))
}

// Program gives the path of tcdispatch, tcmock or probe, as static binaries built from the current source.
func Program(t testing.TB, name string) string {
	dir, err := programs()
	require.NoError(t, err)
	return filepath.Join(dir, name)
}

// All test packages build into one folder, where go build finds the work done and skips the link.
var programs = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv(BinVariable); dir != "" {
		return filepath.Abs(dir)
	}
	dir := filepath.Join(Repository(), "bin", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	noteSources()
	return dir, Build("-o", dir+string(filepath.Separator), "./cmd/...", "./integration/harness/probe")
})

// Build runs go build at the top of the source.
func Build(args ...string) error {
	cmd := exec.Command("go", append([]string{"build", "-buildvcs=false"}, args...)...)
	cmd.Dir, cmd.Env = Repository(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

// noteSources opens the product's folders. go test sees only what the test itself
// has read, and would otherwise repeat a cached pass after the product had changed.
func noteSources() {
	for _, top := range []string{"cmd", "direct", "gateway", "indirect", "plugins", "integration/harness"} {
		_ = filepath.WalkDir(filepath.Join(Repository(), top), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && strings.HasPrefix(entry.Name(), "testdata") {
				return fs.SkipDir
			}
			return err
		})
	}
}

// Need skips the test if problem is not nil, saying why. Under CI=true it fails instead.
func Need(t testing.TB, what string, problem error) {
	t.Helper()
	switch {
	case problem == nil:
	case os.Getenv("CI") == "true":
		t.Fatalf("this test needs %s, and CI may skip nothing: %v", what, problem)
	default:
		// go test shows a skip only with -v, so make test has them listed.
		if list, err := os.OpenFile(os.Getenv("TCDISPATCH_TEST_SKIPS"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
			fmt.Fprintln(list, "skipped, for want of", what)
			_ = list.Close()
		}
		t.Skipf("skipped: this test needs %s: %v", what, problem)
	}
}
