package datasets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// transfers is how many files of one request move at once.
const transfers = 8

// Download is a file and the path to write it to.
type Download struct {
	File File
	Path string
}

// Fetch downloads files, and makes their folders. If that fails because the source was replaced
// meanwhile, it gives ErrSourceChanged. The basis may be zero.
func Fetch(ctx context.Context, tc *soa.Client, files fms.Mover, basis Basis, downloads []Download) error {
	err := fetch(ctx, tc, files, downloads)
	if err != nil && !soa.Transient(err) && errors.Is(basis.Check(ctx, tc), ErrSourceChanged) {
		return ErrSourceChanged
	}
	return err
}

func fetch(ctx context.Context, tc *soa.Client, files fms.Mover, downloads []Download) error {
	refs := make([]soa.Ref, len(downloads))
	for i, d := range downloads {
		refs[i] = d.File.Ref
	}
	tickets, err := tc.Files.ReadTickets(ctx, refs...)
	if err != nil {
		return err
	}
	return each(ctx, len(downloads), func(ctx context.Context, i int) error {
		d, err := downloads[i], tickets[i].Err
		if err == nil {
			err = os.MkdirAll(filepath.Dir(d.Path), 0o777)
		}
		if err == nil {
			err = files.Download(ctx, tickets[i].Ticket, d.Path, d.File.Size)
		}
		if err != nil {
			return fmt.Errorf("download %q: %w", d.File.Name, err)
		}
		return nil
	})
}

// each runs n transfers, a few at once, up to the first that fails.
func each(ctx context.Context, n int, transfer func(ctx context.Context, i int) error) error {
	if n == 1 {
		return transfer(ctx, 0)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return transfer(ctx, i)
		})
	}
	return group.Wait()
}
