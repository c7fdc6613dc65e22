// Command copier is the benchmark's translator: a plugin that copies NAME.txt to NAME.out.
//
// The request's argument "copies" makes that many result files. "hold" keeps the slot for that
// long, and adds the task's start and end, in nanoseconds, to the file that "journal" names in the settings.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/tcdispatch/tcdispatch/indirect"
)

func main() { indirect.Serve(translate) }

func translate(_ context.Context, task *indirect.Task) error {
	start := time.Now()
	err := copyFile(task.Input, indirect.Output(task, ".out"))
	copies, _ := strconv.Atoi(task.Request.Args["copies"])
	for i := 1; i < copies && err == nil; i++ {
		err = copyFile(task.Input, indirect.Output(task, fmt.Sprintf("-%d.out", i)))
	}
	hold, _ := time.ParseDuration(task.Request.Args["hold"])
	if err != nil || hold == 0 {
		return err
	}
	time.Sleep(hold - time.Since(start))
	journal, err := os.OpenFile(task.Settings["journal"], os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(journal, start.UnixNano(), time.Now().UnixNano())
	return errors.Join(err, journal.Close())
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
