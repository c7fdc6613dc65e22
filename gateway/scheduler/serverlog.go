package scheduler

import (
	"fmt"
	"log/slog"
	"regexp"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// serverLog is the embedded server's logger, which is also the only way it tells of a damaged store.
type serverLog struct {
	log   *slog.Logger
	first atomic.Pointer[error]
	// A refused peer tries again twice a second, for ever.
	limit *rate.Limiter
}

// damage matches what nats-server 2.15 logs when it cannot read or write its files.
// It is anchored, since other lines quote what a peer has sent.
var damage = regexp.MustCompile(`^(?:` +
	`(?:Filestore \[|RAFT \[|JetStream stream ').*(?i:corrupt|checksum|critical write error|loadBlock error)|` +
	`Received an error looking up message|Can't start JetStream|` +
	`(?:Detected|JetStream) consumer '.*' (?:ack floor|delivered sequence)|` +
	` +(?:Error|Missing|Stream metafile))`)

// routine matches the warnings of an ordinary start. The server cannot see that trust checks the other nodes' certificates.
var routine = regexp.MustCompile(`state (is )?outdated|^Waiting for routing|^TLS certificate chain and hostname of solicited routes`)

func newServerLog(log *slog.Logger) *serverLog {
	return &serverLog{log: log, limit: rate.NewLimiter(rate.Every(10*time.Second), 20)}
}

// trouble gives the first reason why this server cannot go on, or nil.
func (l *serverLog) trouble() error {
	if err := l.first.Load(); err != nil {
		return *err
	}
	return nil
}

func (l *serverLog) Warnf(format string, v ...any) {
	text := fmt.Sprintf(format, v...)
	if damage.MatchString(text) {
		l.first.CompareAndSwap(nil, new(fmt.Errorf("%w: %s", errDamaged, text)))
	}
	if !routine.MatchString(text) && l.limit.Allow() {
		l.log.Warn("nats: " + text)
	}
}

func (l *serverLog) Errorf(format string, v ...any) { l.Warnf(format, v...) }

func (l *serverLog) Fatalf(format string, v ...any) {
	l.Warnf(format, v...)
	l.first.CompareAndSwap(nil, new(fmt.Errorf(format, v...)))
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}
