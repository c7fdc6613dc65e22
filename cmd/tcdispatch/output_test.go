package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

func TestErrorsAreHarmless(t *testing.T) {
	t.Parallel()
	err := errors.Join(errors.New("the dataset \x1b[2J is locked"), errors.New("refused ticket=abc123"))
	assert.Equal(t, "the dataset \\x1b[2J is locked\nrefused ticket=***", harmless(err))
}

func TestStatusShowsAWarningUnlessThereIsAProblem(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	cmd := new(cobra.Command)
	cmd.SetOut(&out)
	parts := explain.Parts{Schedulers: []queue.Status{{Name: "a", Warning: "a node is lost"}, {Name: "b", Warning: "a node is lost", Problem: "no quorum"}}}
	require.NoError(t, output(cmd, parts, func(t *table) { printStatus(t, parts) }))
	assert.Regexp(t, `a .* working, but a node is lost\n +b .*  no quorum\n`, out.String())
}
