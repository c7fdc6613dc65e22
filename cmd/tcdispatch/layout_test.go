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

	for library, user := range map[string]string{
		"github.com/hashicorp/go-plugin":        "plugins/host",
		"github.com/go-resty/resty/v2":          "gateway/soa",
		"github.com/hashicorp/go-retryablehttp": "gateway/soa",
		"github.com/nats-io/nats.go/jetstream":  "gateway/queue",
	} {
		assert.Contains(t, packages[user].Imports, library, user)
		assert.Contains(t, packages["cmd/tcdispatch"].Deps, module+user)
	}
	failover := packages["integration/failover"]
	assert.Contains(t, slices.Concat(failover.TestImports, failover.XTestImports), "github.com/testcontainers/testcontainers-go")

	for name, barred := range map[string]string{
		"tcmock": module, "plugins": "github.com/nats-io/", "direct": "github.com/nats-io/", "indirect": "github.com/nats-io/",
	} {
		require.NotEmpty(t, packages[name].Deps, name)
		for _, dep := range packages[name].Deps {
			assert.False(t, strings.HasPrefix(dep, barred), "%s depends on %s", name, dep)
		}
	}
}
