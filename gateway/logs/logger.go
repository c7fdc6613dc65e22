// Package logs keeps each part's log and each task's, within limits and free of secrets.
package logs

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// A part's log is rotated at partMiB, and that many older files are kept.
const partMiB, olderFiles = 32, 5

// Open gives the logger of one running part. It writes to NAME.log under the log folder, and to terminal.
// Processes that share the folder need different names.
func Open(logDir, name string, level slog.Level, terminal io.Writer) (*slog.Logger, io.Closer, error) {
	file, err := Rotated(logDir, name, partMiB, olderFiles)
	if err != nil {
		return nil, nil, err
	}
	return New(both{file, terminal}, level).With("part", name), file, nil
}

// New gives a logger that hides secrets, and writes each record as one line whatever its text holds.
func New(w io.Writer, level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: level, ReplaceAttr: hideSecrets}))
}

// hideSecrets sees the message too. It works before quoting, which would change the look of a secret.
func hideSecrets(_ []string, attr slog.Attr) slog.Attr {
	var text string
	switch attr.Value.Kind() {
	case slog.KindString:
		text = attr.Value.String()
	case slog.KindAny:
		switch value := attr.Value.Any().(type) {
		case slog.Level:
			return attr
		case []byte:
			text = string(value)
		default:
			text = fmt.Sprintf("%+v", value)
		}
	default:
		return attr
	}
	if mask.SecretKey(attr.Key) {
		text = mask.Hidden
	}
	return slog.String(attr.Key, mask.String(text))
}

// both goes on when either fails: a disk may fill, and a Windows service has no terminal.
type both struct{ file, terminal io.Writer }

func (b both) Write(line []byte) (int, error) {
	_, _ = b.terminal.Write(line)
	return b.file.Write(line)
}
