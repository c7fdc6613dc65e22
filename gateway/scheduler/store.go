package scheduler

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"
)

// errDamaged means that the store must be replaced.
var errDamaged = errors.New("the scheduler's store is damaged")

// store is the folder that JetStream keeps its files in.
type store struct {
	dir string
	log *slog.Logger
	// fresh means that open made it, so that replacing it would cure nothing.
	fresh bool
}

// newStore names the folder after the installation, so that a copied root does not run the original's
// tasks, and after the layout, since JetStream cannot turn one node's store into a cluster's.
func newStore(root, installation string, clustered bool, log *slog.Logger) *store {
	if clustered {
		installation += "-cluster"
	}
	return &store{dir: filepath.Join(root, "Scheduler", "store", installation), log: log}
}

// opening exists while the server reads the store. If a start finds it, the store may be what ended the last one.
func (s *store) opening() string { return filepath.Join(s.dir, "opening") }

func (s *store) open() error {
	if _, err := os.Stat(s.opening()); err == nil {
		if err := s.setAside(errors.New("the last start ended while reading the scheduler's store")); err != nil {
			return err
		}
	}
	if sealed, err := os.ReadFile(s.sealFile()); err == nil {
		if _ = os.Remove(s.sealFile()); string(sealed) != s.consumerSum() {
			return fmt.Errorf("%w: it has changed since the scheduler stopped", errDamaged)
		}
	}
	info, err := os.Stat(s.dir)
	if s.fresh = errors.Is(err, fs.ErrNotExist); err == nil && !info.IsDir() {
		return fmt.Errorf("%w: it is not a folder", errDamaged)
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return fmt.Errorf("make the scheduler's store: %w", err)
	}
	// With an index JetStream takes its blocks on trust, and a task behind a damaged spot stays queued
	// for ever. Without one it checks them all, as it does after a crash.
	indexes, _ := fs.Glob(os.DirFS(s.dir), "jetstream/*/streams/*/msgs/index.db")
	for _, index := range indexes {
		_ = os.Remove(filepath.Join(s.dir, index))
	}
	return os.WriteFile(s.opening(), nil, 0o600)
}

// sealFile holds, while the server is stopped, a checksum of the only files that JetStream keeps none of.
func (s *store) sealFile() string { return filepath.Join(s.dir, "seal") }

func (s *store) seal() {
	_ = os.WriteFile(s.sealFile(), []byte(s.consumerSum()), 0o600) // else the next start is as after a crash
}

func (s *store) consumerSum() string {
	sum := sha256.New()
	names, _ := fs.Glob(os.DirFS(s.dir), "jetstream/*/streams/*/obs/*/o.dat")
	for _, name := range names {
		data, _ := os.ReadFile(filepath.Join(s.dir, name))
		sum.Write(data)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (s *store) opened() {
	_ = os.Remove(s.opening()) // else the next start costs a new store, and nothing more
}

func (s *store) gone() bool {
	_, err := os.Stat(filepath.Join(s.dir, "jetstream"))
	return errors.Is(err, fs.ErrNotExist)
}

// setAside keeps the last damaged store for inspection, and no earlier one.
func (s *store) setAside(cause error) error {
	aside := filepath.Join(filepath.Dir(s.dir), "damaged")
	if err := errors.Join(os.RemoveAll(aside), os.Rename(s.dir, aside)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w, and cannot be set aside: %w", cause, err)
	}
	s.log.Warn("starting with an empty store: the clients queue their requests again, but pauses and drains are forgotten",
		"cause", cause, "kept", aside)
	return nil
}

// inspect looks for the damage that a single server starts on without a word.
func inspect(srv *server.Server) error {
	if faults := srv.Healthz(&server.HealthzOptions{Details: true}).Errors; len(faults) > 0 {
		if faults[0].Type == server.HealthzErrorConn && srv.Running() {
			return inspect(srv) // it gives itself a millisecond to see that it listens, which a busy machine can miss
		}
		return fmt.Errorf("%w: %s", errDamaged, faults[0].Error)
	}
	info, err := srv.Jsz(&server.JSzOptions{Accounts: true, Streams: true, Consumer: true})
	if err != nil {
		return err
	}
	for _, account := range info.AccountDetails {
		for _, stream := range account.Streams {
			if !whole(stream) {
				return fmt.Errorf("%w: %s has lost messages", errDamaged, stream.Name)
			}
		}
	}
	return nil
}

// whole reports whether every message of a stream, and the next to come, will be delivered.
func whole(stream server.StreamDetail) bool {
	var due uint64
	for _, consumer := range stream.Consumer {
		if consumer.Delivered.Stream > stream.State.LastSeq { // as after a power cut
			return false
		}
		due += consumer.NumPending + uint64(consumer.NumAckPending)
	}
	return stream.State.Lost == nil && (len(stream.Consumer) == 0 || due >= stream.State.Msgs)
}
