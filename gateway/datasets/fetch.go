package datasets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"unicode"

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

// Into places files side by side in dir, under names that are safe and differ even where case is ignored.
// A name keeps only its last element, and each of badChars in it becomes an underscore.
func Into(dir string, files []File, badChars string) []Download {
	downloads := make([]Download, len(files))
	taken := map[string]int{} // the last number given to a name
	for i, f := range files {
		name := SafeName(f.Name, badChars)
		key, ext := strings.ToLower(name), filepath.Ext(name)
		stem := strings.TrimSuffix(name, ext)
		for taken[strings.ToLower(name)] > 0 {
			taken[key]++
			name = stem + "_" + strconv.Itoa(taken[key]) + ext
		}
		taken[strings.ToLower(name)] = 1
		downloads[i] = Download{f, filepath.Join(dir, name)}
	}
	return downloads
}

// SafeName makes a user's text one element of a path.
func SafeName(name, badChars string) string {
	if runtime.GOOS == "windows" {
		badChars += `<>:"|?*`
		name = strings.TrimRight(name, ". ") // Windows would drop these, and so join two names
	}
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(badChars, r) {
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	if name == "." || !filepath.IsLocal(name) {
		return "_" + strings.Trim(name, ".")
	}
	return name
}
