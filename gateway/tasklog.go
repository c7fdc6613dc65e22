package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/logs"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

const (
	followEvery = 250 * time.Millisecond
	// maxLogRead is twice what a task's log may hold. Any user can attach a larger file under its name.
	maxLogRead = 16 << 20
)

// TaskLog is lines of a task's log, each safe to print.
type TaskLog struct {
	TaskID string   `json:"taskId"`
	Lines  []string `json:"lines"`
}

// LocalLog reads a task's log in the root's log folder, with no need of Teamcenter.
func LocalLog(root, taskID string) (TaskLog, error) {
	settings, _ := config.LoadClient(root) // only the log folder matters
	return (&logReader{taskID: taskID, path: logs.OpenTasks(settings.LogDir).Path(taskID)}).next()
}

// Log gives a request's log from the root's log folder or, if another machine ran it, the copy that it carries.
func (s *Session) Log(ctx context.Context, r request.Request) (TaskLog, error) {
	log, err := s.logReader(r).next()
	// A client gathers a task's first lines for a moment before it writes them.
	for errors.Is(err, fs.ErrNotExist) && r.State != request.Initial && time.Since(r.Modified).Abs() < 2*time.Second {
		time.Sleep(followEvery)
		log, err = s.logReader(r).next()
	}
	file, attached := r.DataFiles[request.LogKey]
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return log, err
	case r.State == request.Initial:
		return log, fmt.Errorf("%s has no log yet, since no client has claimed it: `tcdispatch request explain` says why", r.TaskID)
	case !attached:
		return log, fmt.Errorf("%s has no log in this root, and carries none: look on the machine of the client that ran it", r.TaskID)
	}
	dir, err := os.MkdirTemp("", "tcdispatch-log-")
	if err != nil {
		return log, err
	}
	defer os.RemoveAll(dir)
	download := datasets.Download{File: datasets.File{Ref: file, Name: request.LogKey, Size: -1}, Path: filepath.Join(dir, "log")}
	if err := datasets.Fetch(ctx, s.TC, s.Files, datasets.Basis{}, []datasets.Download{download}); err != nil {
		return log, err
	}
	return (&logReader{taskID: r.TaskID, path: download.Path}).next()
}

// FollowLog passes on a request's log as it grows, until the request has ended. It rides out an outage.
func (s *Session) FollowLog(ctx context.Context, r request.Request, take func(TaskLog) error) error {
	reader := s.logReader(r)
	ended, cancel := context.WithCancel(ctx)
	defer cancel()
	last := make(chan request.Request, 1)
	go func() {
		defer cancel()
		last <- s.awaitEnd(ended, r)
	}()
	for over := false; !over; {
		over = pace.Sleep(ended, followEvery) != nil
		log, err := reader.next()
		if over && errors.Is(err, fs.ErrNotExist) && ctx.Err() == nil {
			log, err = s.Log(ctx, <-last)
		}
		if err == nil && len(log.Lines) > 0 {
			err = take(log)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// awaitEnd returns a moment after the request has ended or gone: the client writes its last lines after the final state.
func (s *Session) awaitEnd(ctx context.Context, r request.Request) request.Request {
	for ended := r.State.Final(); !ended && ctx.Err() == nil; {
		now, err := s.Get(ctx, r.TaskID)
		if ended = errors.Is(err, soa.ErrNotFound) || now.State.Final(); err == nil {
			r = now
		}
		_ = pace.Sleep(ctx, time.Second)
	}
	return r
}

func (s *Session) logReader(r request.Request) *logReader {
	return &logReader{taskID: r.TaskID, path: logs.OpenTasks(s.Settings.LogDir).Path(r.TaskID)}
}

type logReader struct {
	taskID, path string
	offset       int64
}

// next gives the whole lines that have been added since the last call.
func (l *logReader) next() (TaskLog, error) {
	log := TaskLog{mask.Line(l.taskID), []string{}}
	file, err := os.Open(l.path)
	if err != nil {
		return log, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() < l.offset {
		l.offset = 0 // it was shortened to its end
	}
	text, err := io.ReadAll(io.NewSectionReader(file, l.offset, maxLogRead))
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	l.offset += int64(len(text))
	for line := range strings.Lines(string(text)) {
		log.Lines = append(log.Lines, mask.Line(strings.TrimRight(line, "\r\n")))
	}
	return log, err
}
