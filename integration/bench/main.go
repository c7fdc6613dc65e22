// Command bench measures tcdispatch beside its peers, and prints Markdown tables.
// docs/performance.md describes the method. It needs Linux, and the programs that `make build` leaves.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tcdispatch/tcdispatch/integration/harness"
)

type measure struct {
	name string
	take func()
}

var measures = []measure{
	{"remote", measureRemote},
	{"local", measureLocal},
	{"latency", measureLatency},
	{"slots", measureSlots},
	{"backlog", measureBacklog},
	{"file", measureFile},
	{"idle", measureIdle},
	{"shapes", wide("Wide requests", timeShapes)},
	{"commands", wide("Commands, pages and API calls", timeCommands)},
	{"translators", wide("Bundled translators", timeTranslators)},
	{"bindings", wide("The bindings alone, and tcmock", timeBindings)},
}

var (
	scale = flag.Float64("scale", 1, "multiply every size by this `factor`; targets are judged only at 1")
	// chosen holds the systems that -systems names, and failed is set once any run has failed.
	chosen []system
	failed bool
)

// scaled gives a size under -scale.
func scaled(n int) int { return max(1, int(float64(n)**scale)) }

func main() {
	log.SetFlags(log.Ltime)
	taken := choose("only", "measures", measures, func(m measure) string { return m.name })
	compared := choose("systems", "systems", systems, func(s system) string { return s.name })
	flag.Parse()
	if flag.NArg() > 0 || *scale <= 0 {
		flag.Usage()
		os.Exit(2)
	}
	chosen = *compared
	if err := run(*taken); err != nil {
		log.Fatal(err)
	}
}

// choose adds a flag that picks from a list by name.
func choose[T any](flagName, what string, all []T, name func(T) string) *[]T {
	var names []string
	for _, one := range all {
		names = append(names, name(one))
	}
	picked := all
	flag.Func(flagName, fmt.Sprintf("a `list` of %s, from %s (default: all)", what, strings.Join(names, ",")), func(list string) error {
		picked = nil
		for wanted := range strings.SplitSeq(list, ",") {
			i := slices.Index(names, wanted)
			if i < 0 {
				return fmt.Errorf("%q is none of %s", wanted, strings.Join(names, ", "))
			}
			picked = append(picked, all[i])
		}
		return nil
	})
	return &picked
}

func run(taken []measure) error {
	if os.Getenv(harness.BinVariable) == "" {
		os.Setenv(harness.BinVariable, filepath.Join(harness.Repository(), "bin"))
	}
	if _, err := os.Stat(filepath.Join(os.Getenv(harness.BinVariable), "tcdispatch")); err != nil {
		return fmt.Errorf("%w: run make build first", err)
	}
	if err := build("copier"); err != nil {
		return err
	}
	temp, err := ownTemp()
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)

	start, machine := time.Now(), describeMachine()
	fmt.Printf("Taken with `go run . %s` on %s.\n", strings.Join(os.Args[1:], " "), machine)
	for _, m := range taken {
		log.Print(m.name)
		m.take()
	}
	targets.print("Targets")
	log.Printf("took %s", time.Since(start).Round(time.Second))
	if failed {
		return errors.New("some runs failed, and gave no figures")
	}
	return nil
}

// ownTemp puts all temporary files in one folder, which an interrupt removes too.
func ownTemp() (string, error) {
	temp, err := os.MkdirTemp("", "b")
	if err != nil {
		return "", err
	}
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-interrupted
		for _, p := range processes()[1:] {
			_ = syscall.Kill(p.pid, quit)
		}
		os.RemoveAll(temp)
		os.Exit(1)
	}()
	// PostgreSQL may run as another user, who must pass through.
	return temp, errors.Join(os.Chmod(temp, 0o711), os.Setenv("TMPDIR", temp))
}

// tool gives the path of a program that only the benchmark needs.
func tool(name string) string { return filepath.Join(harness.Repository(), "bin", "bench", name) }

// build makes the tool of one of this module's folders.
func build(name string, flags ...string) error {
	return goCommand(slices.Concat([]string{"go", "build", "-buildvcs=false", "-o", tool(name)}, flags, []string{"./" + name})...).Run()
}

func goCommand(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = filepath.Join(harness.Repository(), "integration", "bench")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return cmd
}

func describeMachine() string {
	return fmt.Sprintf("%d cores (%s) and %.0f GiB of memory, with %s, at a load average of %s beforehand",
		runtime.NumCPU(), procField("/proc/cpuinfo", `model name\s*: (.*)`), kibibytes("/proc/meminfo", "MemTotal")/(1<<20),
		runtime.Version(), procField("/proc/loadavg", `(\S+)`))
}

// procField gives the first group of a pattern in a file, or nothing.
func procField(path, pattern string) string {
	text, _ := os.ReadFile(path)
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}
