package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/requester"
	"github.com/tcdispatch/tcdispatch/gateway/scheduler"
	"github.com/tcdispatch/tcdispatch/gateway/site"
	"github.com/tcdispatch/tcdispatch/indirect/basic"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

//go:embed samples
var samples embed.FS

// scene is one request of the demo. Its file is in the demo's folder.
type scene struct {
	title, service, file string
	ends                 request.State
}

var scenes = []scene{
	{"The smoke test that every site knows", "SIEMENS/tozipfile", "samples/manual.txt", request.Complete},
	{"Text to PDF: an indirect translator, staged and loaded by the client", "TCDISPATCH/texttopdf", "samples/manual.txt", request.Complete},
	{"One file a page: a direct translator, which downloads and uploads by itself", "TCDISPATCH/pdfsplit", "results/texttopdf/manual.pdf", request.Complete},
	{"A mesh to glTF and a shaded picture", "TCDISPATCH/meshpreview", "samples/gear.stl", request.Complete},
	{"A broken file, which is meant to fail and say why", "TCDISPATCH/meshpreview", "samples/cut-short.stl", request.Terminal},
}

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "demo", Short: "Translate sample files against a mock Teamcenter", Args: cobra.NoArgs}
	once := cmd.Flags().Bool("once", false, "exit when the samples have ended")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := os.MkdirTemp("", "tcdispatch-demo-")
		if err != nil {
			return err
		}
		mock, err := tcmock.New(tcmock.Options{Sample: true, Data: filepath.Join(dir, "teamcenter")})
		if err != nil {
			return err
		}
		defer mock.Close()
		root, out := filepath.Join(dir, "root"), cmd.OutOrStdout()
		if err := errors.Join(mock.Listen("127.0.0.1:0"), os.CopyFS(dir, samples)); err != nil {
			return err
		}
		if err := writeDemoRoot(root, mock.URL); err != nil {
			return err
		}
		fmt.Fprintf(out, "Mock Teamcenter  %s\nGateway's root   %s\n", mock.URL, root)

		ctx, stop := context.WithCancel(cmd.Context())
		stopped := make(chan error, 1)
		go func() {
			defer stop()
			stopped <- gateway.Run(ctx, gateway.Options{Root: root, Basic: new(basic.Pair)})
		}()
		err = playScenes(ctx, out, dir, root)
		if err == nil {
			fmt.Fprintf(out, "\nAll ended as intended. The results are in %s\n", filepath.Join(dir, "results"))
			if *once {
				fmt.Fprintf(out, "To keep the gateway running and open its console: %s demo\n", os.Args[0])
			} else {
				fmt.Fprintf(out, "\nTry a file of your own, or stop with Ctrl-C:\n  %s --root %s request create SIEMENS/tozipfile --file FILE --out .\n", os.Args[0], root)
				<-ctx.Done()
			}
		}
		stop()
		return errors.Join(<-stopped, err)
	}
	return cmd
}

func writeDemoRoot(root, url string) error {
	port, err := scheduler.FreePort()
	if err != nil {
		return err
	}
	password := filepath.Join(filepath.Dir(root), "password")
	if err := os.WriteFile(password, []byte(site.DefaultUser), 0o600); err != nil { // the mock's passwords are its users' names
		return err
	}
	_, err = site.Init(root, site.Options{URL: url, PasswordFile: password, Port: port, ConsoleListen: "127.0.0.1:0"})
	return err
}

func playScenes(ctx context.Context, out io.Writer, dir, root string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for {
		problem := gateway.Unhealthy(gateway.Ping(ctx, root, gateway.DefaultParts(root)))
		if problem == nil {
			break
		} else if time.Sleep(20 * time.Millisecond); ctx.Err() != nil {
			return fmt.Errorf("the gateway did not start: %w", problem)
		}
	}
	link, err := gateway.ConsoleLink(root, "")
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Console          %s\n", link)
	user, err := requester.Login(root)
	if err != nil {
		return err
	}
	defer user.Close()
	for _, s := range scenes {
		if err := s.play(ctx, out, dir, user); err != nil {
			return fmt.Errorf("%s: %w", s.service, err)
		}
	}
	return nil
}

func (s scene) play(ctx context.Context, out io.Writer, dir string, user requester.Requester) error {
	service, err := request.ParseService(s.service)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%s\n  %s %s\n ", s.title, service, filepath.Base(s.file))
	placed, err := user.Place(ctx, requester.Order{
		Draft: request.Draft{Service: service, Priority: defaultPriority}, File: filepath.Join(dir, s.file), Out: filepath.Join(dir, "results", service.Name),
	})
	if err != nil {
		return err
	}
	ended, err := user.Wait(ctx, []request.Request{placed.Request}, requester.Listener{State: func(now request.Request) { fmt.Fprint(out, " ", now.State) }})
	if fmt.Fprintln(out); err != nil {
		return err
	}
	if reason := ended[0].Reason(); reason != "" {
		fmt.Fprintln(out, "  cause:", reason)
	}
	if ended[0].State != s.ends {
		return fmt.Errorf("it ended as %s, not %s", ended[0].State, s.ends)
	}
	paths, err := user.Download(ctx, placed)
	for _, path := range paths {
		fmt.Fprintln(out, "  result:", path)
	}
	if err == nil && s.ends == request.Complete && len(paths) == 0 {
		return errors.New("it stored no result")
	}
	return err
}
