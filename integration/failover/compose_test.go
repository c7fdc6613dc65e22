package failover

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/integration/harness"
)

func TestCompose(t *testing.T) {
	t.Parallel()
	needImage(t)
	tool := []string{"docker", "compose"}
	if exec.Command("docker", "compose", "version").Run() != nil {
		_, err := exec.LookPath("docker-compose")
		harness.Need(t, "Docker Compose", err)
		tool = []string{"docker-compose"}
	}
	compose := func(args ...string) (string, error) {
		ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
		defer cancel()
		cmd := exec.CommandContext(ctx, tool[0], append(append(tool[1:], "-p", "tcdispatch-"+imageTag), args...)...)
		cmd.Dir, cmd.Env = harness.Repository(), append(os.Environ(), "TCDISPATCH_IMAGE="+image, "COMPOSE_HTTP_TIMEOUT=180")
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	must := func(args ...string) string {
		output, err := compose(args...)
		require.NoError(t, err, output)
		return output
	}
	t.Cleanup(func() {
		if t.Failed() {
			logs, _ := compose("logs", "--no-color", "--tail=30")
			t.Log(logs)
		}
		must("down", "--volumes", "--timeout=0")
	})

	must("up", "-d", "--no-build")
	// The gateway runs no module, so the file can only have been translated on the other machine.
	must("exec", "-T", "gateway", "tcdispatch", "request", "create", "SIEMENS/tozipfile", "--file", "Scheduler/conf/transscheduler.properties", "--wait")
	assert.Contains(t, must("exec", "-T", "gateway", "tcdispatch", "status"), "worker")
}
