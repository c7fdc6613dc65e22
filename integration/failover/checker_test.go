package failover

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// sabotage is, by package and method, a statement that is put before the method's own.
var sabotage = map[string]map[string]string{
	"gateway/request": { // a client that loses the swap goes on all the same
		"Store.Claim":   "t.position = len(r.History); s.Swap(ctx, r, Preparing, Edit{Args: t.args(*r)}); return s.Reread(ctx, r)",
		"Request.Holds": "return true",
	},
	"gateway/datasets": { // a load neither looks for an earlier one's dataset nor removes it
		"shelves.rivals": "return nil",
		"shelves.choose": "return Dataset{}",
		"*store.tidy":    "return nil",
	},
}

// buildBroken builds tcdispatch with the sabotage laid over its source, which has no switch for this.
func buildBroken(t *testing.T) string {
	dir, replace := t.TempDir(), map[string]string{}
	for pkg, methods := range sabotage {
		paths, _ := filepath.Glob(filepath.Join(harness.Repository(), pkg, "*.go"))
		done := 0
		for _, path := range paths {
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			file, err := parser.ParseFile(token.NewFileSet(), path, source, 0)
			require.NoError(t, err)
			for _, decl := range slices.Backward(file.Decls) {
				method, ok := decl.(*ast.FuncDecl)
				if !ok || method.Recv == nil {
					continue
				}
				if statement, ok := methods[types.ExprString(method.Recv.List[0].Type)+"."+method.Name.Name]; ok {
					source = slices.Insert(source, int(method.Body.Lbrace), []byte(statement+";")...)
					replace[path] = filepath.Join(dir, filepath.Base(pkg)+"-"+filepath.Base(path))
					require.NoError(t, os.WriteFile(replace[path], source, 0o600))
					done++
				}
			}
		}
		require.Len(t, methods, done, "a method to sabotage in %s has been renamed", pkg)
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": replace})
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	program := filepath.Join(dir, "tcdispatch")
	require.NoError(t, harness.Build("-overlay", filepath.Join(dir, "overlay.json"), "-ldflags=-s", "-o", program, "./cmd/tcdispatch"))
	return program
}

// TestTheCheckerCanFail plays each scenario with the real program, which must pass, and with a broken one, which must not.
func TestTheCheckerCanFail(t *testing.T) {
	t.Parallel()
	for name, program := range map[string]string{"sound": harness.Program(t, "tcdispatch"), "broken": buildBroken(t)} {
		start := func(site *harness.Site, root string) *harness.Process {
			r := found(site, root, upper)
			r.Program = program
			return r.Start()
		}
		expect := func(t *testing.T, findings []string, want string) {
			if name == "sound" {
				assert.Empty(t, findings)
			} else {
				assert.Contains(t, strings.Join(findings, "\n"), want)
			}
		}

		play(t, name+" claim", func(t *testing.T, site *harness.Site) {
			site.HoldRuns()
			held := site.TC.Hold(tcmock.Hold{Operation: "updateDispatcherRequests"})
			site.Submit("upper", 1)
			start(site, "east")
			awaitClosed(site, "the first claim", held.Reached())
			start(site, "west")
			site.AwaitRuns(1)
			held.Release()
			if name == "broken" {
				site.AwaitRuns(2)
			}
			site.FinishRuns()
			site.AwaitFinal()
			expect(t, site.Repeats(), "ran 2 times")
		}, processes)

		play(t, name+" load", func(t *testing.T, site *harness.Site) {
			p := start(site, "main")
			_, release := holdIn(site, "LOADING")
			p.Restart()
			release()
			site.AwaitFinal()
			expect(t, site.Violations(), "has 2 result datasets")
		}, processes)
	}
}
