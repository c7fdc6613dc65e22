package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestLayout holds what the linter's import rules cannot see: what is reached through other packages, and what must be there.
func TestLayout(t *testing.T) {
	t.Parallel()
	const module = "github.com/tcdispatch/tcdispatch/"
	type listed struct {
		ImportPath                               string
		Imports, Deps, TestImports, XTestImports []string
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-json=ImportPath,Imports,Deps,TestImports,XTestImports", "./...")
	list.Dir = "../.."
	out, err := list.Output()
	require.NoError(t, err)
	packages := map[string]listed{}
	for objects := json.NewDecoder(bytes.NewReader(out)); objects.More(); {
		var p listed
		require.NoError(t, objects.Decode(&p))
		name := strings.TrimPrefix(p.ImportPath, module)
		packages[name] = p
		assert.Regexp(t, `^(cmd|integration|indirect|direct|gateway|plugins|tcmock)(/|$)`, name, "Go code stands only in these folders")
	}

	binary := packages["cmd/tcdispatch"]
	for library, user := range map[string]string{
		"github.com/hashicorp/go-plugin":        "plugins/host",
		"github.com/go-resty/resty/v2":          "gateway/soa",
		"github.com/hashicorp/go-retryablehttp": "gateway/soa",
	} {
		assert.Contains(t, packages[user].Imports, library, user)
		assert.Contains(t, binary.Deps, module+user)
	}
	assert.Contains(t, binary.Imports, "github.com/spf13/cobra")
	failover := packages["integration/failover"]
	assert.Contains(t, slices.Concat(failover.TestImports, failover.XTestImports), "github.com/testcontainers/testcontainers-go")

	for _, kit := range []string{"plugins", "direct", "indirect"} {
		require.NotEmpty(t, packages[kit].Deps, kit)
		for _, dep := range packages[kit].Deps {
			assert.NotContains(t, dep, "nats-io", "an author's binary that imports %s carries NATS", kit)
		}
	}
	require.NotEmpty(t, packages["tcmock"].Deps)
	for _, dep := range packages["tcmock"].Deps {
		assert.True(t, !strings.HasPrefix(dep, module) || strings.HasPrefix(dep, module+"tcmock/"), "tcmock depends on %s", dep)
	}
}
