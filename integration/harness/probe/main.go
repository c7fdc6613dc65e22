// Command probe is the integration tests' translator, as a plugin or as a script. It writes
// its input in capitals. First it tells the test, through a socket, and waits for its orders;
// it keeps that connection until it is done, so the test knows exactly when it runs.
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tcdispatch/tcdispatch/plugins"
)

func main() {
	if !plugins.Hosted() {
		// probe INPUT OUTPUTDIR SOCKET
		if err := translate(context.Background(), os.Args[1], os.Args[2], os.Args[3], ""); err != nil {
			log.Fatal(err)
		}
		return
	}
	plugins.Serve(plugins.Plugin{Translator: plugins.TranslateFunc(func(ctx context.Context, task *plugins.Task) error {
		return translate(ctx, task.Input, task.ResultDir, task.Settings["socket"], task.Request.Service)
	})})
}

func translate(ctx context.Context, input, resultDir, socket, service string) error {
	text, err := os.ReadFile(input)
	if err != nil {
		return err
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	fmt.Fprintln(conn, filepath.Base(input))
	result := filepath.Join(resultDir, strings.TrimSuffix(filepath.Base(input), filepath.Ext(input))+".out")
	for orders := bufio.NewScanner(conn); orders.Scan(); {
		switch order, argument, _ := strings.Cut(orders.Text(), " "); order {
		case "finish":
			return os.WriteFile(result, append(bytes.ToUpper(text), argument...), 0o666)
		case "skip":
			return nil
		case "decline":
			return plugins.Nothing("the test said so")
		case "crash":
			os.Exit(70)
		case "split":
			if argument == service {
				return os.WriteFile(result, bytes.ToUpper(text), 0o666)
			}
			return plugins.Split(plugins.Successor{Service: argument})
		case "fork":
			self, _ := os.Executable()
			child := exec.Command(self, input, resultDir, socket)
			child.Env = []string{"TMPDIR=" + os.TempDir()}
			if err := child.Start(); err != nil {
				return err
			}
		}
	}
	return errors.New("the test hung up")
}
