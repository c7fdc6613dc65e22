package main

import (
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/integration/harness"
)

// temporalVersion is the server's. It is installed beside the other tools, and so stays out of go.mod.
const temporalVersion = "v1.32.0"

var (
	//go:embed temporal/server.yaml
	temporalSettings string
	//go:embed temporal/tuning.yaml
	temporalTuning []byte
)

// buildPeer needs the tag that keeps the peers' libraries out of every other build.
func buildPeer(name string) error {
	if _, err := postgresDir(); err != nil {
		return err
	}
	if err := build(name, "-tags", "peers"); err != nil {
		return fmt.Errorf("its worker does not build: %w", err)
	}
	return nil
}

var (
	riverMissing    = sync.OnceValue(func() error { return buildPeer("river") })
	temporalMissing = sync.OnceValue(func() error {
		if err := buildPeer("temporal"); err != nil {
			return err
		}
		return installTemporal()
	})
)

func temporalTool(name string) string { return tool(filepath.Join("temporal-"+temporalVersion, name)) }

func installTemporal() error {
	_, noServer := os.Stat(temporalTool("server"))
	_, noSchemaTool := os.Stat(temporalTool("sql"))
	if errors.Join(noServer, noSchemaTool) == nil {
		return nil
	}
	log.Print("building Temporal's server, once; it takes some minutes")
	const commands = "go.temporal.io/server/cmd/"
	cmd := goCommand("nice", "go", "install", commands+"server@"+temporalVersion, commands+"tools/sql@"+temporalVersion)
	cmd.Env = append(cmd.Env, "GOBIN="+temporalTool(""))
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("its server does not build: %w", err)
	}
	return nil
}

// preparePeer gives a peer the very root that tcdispatch would have.
func (r *rig) preparePeer(name, engine string, poll time.Duration, flags ...string) func() {
	root := r.found()
	setPoll(root, poll)
	flags = append(flags, "-root", root.Dir, "-service", provider+"/"+service, "-engine", engine)
	return func() { r.spawn(exec.Command(tool(name), flags...)) }
}

func prepareRiver(flags ...string) func(*rig, time.Duration) func() {
	return func(r *rig, poll time.Duration) func() {
		return r.preparePeer("river", r.startPostgres().String(), poll, flags...)
	}
}

func prepareTemporal(r *rig, poll time.Duration) func() {
	database := r.startPostgres()
	password, _ := database.User.Password()
	for _, name := range []string{"temporal", "visibility"} {
		for _, step := range [][]string{{"create"}, {"setup-schema", "-v", "0.0"}, {"update-schema", "-s", "postgresql/v12/" + name}} {
			login := []string{"--ep", database.Hostname(), "-p", database.Port(), "-u", "bench", "--pw", password, "--pl", "postgres12", "--db", name}
			r.finish(exec.Command(temporalTool("sql"), append(login, step...)...))
		}
	}

	port := harness.FreePorts(r)
	settings, tuning := filepath.Join(r.Dir, "server.yaml"), filepath.Join(r.Dir, "tuning.yaml")
	text := os.Expand(temporalSettings, func(name string) string {
		if offset, err := strconv.Atoi(name); err == nil {
			return strconv.Itoa(port + offset)
		}
		return map[string]string{"database": database.Host, "password": password, "tuning": tuning}[name]
	})
	r.must(errors.Join(os.WriteFile(settings, []byte(text), 0o600), os.WriteFile(tuning, temporalTuning, 0o600)))
	// The fourth service only runs housekeeping, which would take CPU from the others.
	server := exec.Command(temporalTool("server"), "--config-file", settings, "--allow-no-auth",
		"start", "--service", "frontend", "--service", "history", "--service", "matching")
	server.Env = append(os.Environ(), "TEMPORAL_VERSION_CHECK_DISABLED=1") // or it would call its maker
	r.spawn(server)
	address := fmt.Sprint("127.0.0.1:", port)
	r.awaitListener(address)
	return r.preparePeer("temporal", address, poll)
}
