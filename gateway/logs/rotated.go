package logs

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"gopkg.in/natefinch/lumberjack.v2"
)

// Dir gives the folder of the parts' logs and the history, where Dispatcher keeps its client's.
func Dir(logDir string) string { return filepath.Join(logDir, "Dispatcher") }

// Rotated opens NAME.log for appending. At its size it is renamed with the time, and only so many older files are kept.
func Rotated(logDir, name string, sizeMiB, older int) (io.WriteCloser, error) {
	path := filepath.Join(Dir(logDir), url.QueryEscape(name)+".log")
	if err := prepare(path); err != nil {
		return nil, fmt.Errorf("the log cannot be written: %w; make its folder writable, or set LogVolumeLocation", err)
	}
	return &lumberjack.Logger{Filename: path, MaxSize: sizeMiB, MaxBackups: older, LocalTime: true}, nil
}

// prepare creates the file, so that lumberjack takes its mode and appends, and ends a line that a full disk cut short.
func prepare(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	size, err := file.Seek(0, io.SeekEnd)
	if size > 0 {
		_, err = file.ReadAt(last, size-1)
	}
	if last[0] != '\n' {
		_, _ = file.WriteString("\n") // a disk that is still full must not keep the part from starting
	}
	return errors.Join(err, file.Close())
}
