// Command tcmock runs a mock Teamcenter.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

func main() {
	var options tcmock.Options
	var address, seedFile string
	status := 2 // wrong usage, until the flags have passed
	command := &cobra.Command{
		Use:   "tcmock",
		Short: "A mock Teamcenter: SOA under /tc and FMS on the same port",
		Long: `A mock Teamcenter: SOA under /tc and FMS on the same port.

The users are dcproxy, infodba and alice, each with its name as password.
Faults and switches are set at run time under /mock/, with no login: see docs/tcmock.md.`,
		Example:       "  tcmock --sample\n  tcmock --listen 127.0.0.1:0 --data state --seed site.json --call-latency 20ms",
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(*cobra.Command, []string) error {
			if err := options.Validate(); err != nil {
				return err
			}
			status = 1
			return serve(options, address, seedFile)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&address, "listen", "127.0.0.1:7001", "`address` to serve on; port 0 picks a free one")
	flags.BoolVar(&options.Sample, "sample", false, "add sample items")
	flags.StringVar(&seedFile, "seed", "", "add the data that this JSON `file` describes")
	flags.StringVar(&options.Data, "data", "", "keep state in this `folder` across restarts; --sample and --seed fill only a new one")
	flags.DurationVar(&options.CallLatency, "call-latency", 0, "time charged for each SOA call")
	flags.DurationVar(&options.ObjectLatency, "object-latency", 0, "time charged for each input of a SOA call")
	flags.BoolVar(&options.TLS, "tls", false, "serve HTTPS with a self-signed certificate, and print its file")
	flags.StringSliceVar(&options.TLSHosts, "tls-host", nil, "further `names` or addresses for the certificate")
	addSwitches(flags, &options.Switches)

	if err := command.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "tcmock:", err)
		os.Exit(status)
	}
}

func addSwitches(flags *pflag.FlagSet, s *tcmock.Switches) {
	flags.BoolVar(&s.Gateway, "gateway", false, "stand behind Active Workspace's gateway: XSRF, and files under /fms/")
	flags.Int64Var(&s.UploadLimit, "upload-limit", 0, "most `bytes` in an upload through the gateway (default 128 MiB)")
	flags.IntVar(&s.PoolSize, "pool-size", 0, "most tcservers (default no limit)")
	flags.DurationVar((*time.Duration)(&s.TicketLifetime), "ticket-lifetime", 0, "how long an FMS ticket lasts (default 1h)")
	flags.IntVar(&s.ExceptionStatus, "exception-status", 0, "HTTP status of an exception: 200 (default), 401 or 500")
	flags.StringVar(&s.ExceptionBody, "exception-body", "", "form of an exception: json (default), xml or html")
	flags.StringVar(&s.LostClaim, "lost-claim", "", "report of a lost swap: false (default), partialError, missingOutput or exception")
	flags.BoolVar(&s.LoserWritesArguments, "loser-writes-arguments", false, "a lost swap still merges its arguments")
	flags.BoolVar(&s.FailWholeCall, "fail-whole-call", false, "one bad input fails its whole call")
	flags.BoolVar(&s.SvcData, "svc-data", false, "Dispatcher operations name their ServiceData svcData")
	flags.BoolVar(&s.OmitEmptyArrays, "omit-empty-arrays", false, "leave empty arrays out of replies")
	flags.BoolVar(&s.ShuffleQueries, "shuffle-queries", false, "return queried requests in random order")
	flags.BoolVar(&s.HideFutureRequests, "hide-future-requests", false, "keep requests out of queries until their start time")
	flags.BoolVar(&s.StaleCache, "stale-cache", false, "each tcserver shows an object as it first saw it, until unloaded or refreshed")
	flags.BoolVar(&s.StringLimits, "string-limits", false, "limit the length of names, descriptions and arguments")
	flags.BoolVar(&s.IgnoreHeaderVolume, "ignore-header-volume", false, "ignore the volume in a call's header")
	flags.BoolVar(&s.DollarUIDs, "dollar-uids", false, "put a $ in every new uid")
	flags.BoolVar(&s.NoInternalServices, "no-internal-services", false, "withhold the unpublished services")
}

func serve(options tcmock.Options, address, seedFile string) (err error) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300) // the mock shares its processors with the program under test, and memory is cheaper
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
	if seedFile != "" {
		if options.Seed, err = tcmock.ReadSeed(seedFile); err != nil {
			return err
		}
	}
	server, err := tcmock.New(options)
	if err != nil {
		return err
	}
	defer server.Close()
	if err := server.Listen(address); err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	fmt.Println(server.URL)
	if server.CAFile != "" {
		fmt.Println(server.CAFile)
	}
	<-stop
	return server.Close()
}
