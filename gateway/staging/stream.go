package staging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// On the wire a Bundle's files follow one another with nothing between them: it gives their sizes.

// send writes the files in root to w. One that is gone or too short is ErrLost.
func send(ctx context.Context, w io.Writer, root *os.Root, files []File) error {
	for _, file := range files {
		if file.Size == 0 {
			continue
		}
		name, err := file.local()
		if err != nil {
			return err
		}
		src, err := root.OpenFile(name, readFlags, 0)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrLost, err)
		}
		size, _, err := pump(ctx, w, io.LimitReader(src, file.Size))
		_ = src.Close()
		if err != nil {
			return err
		} else if size < file.Size {
			return file.check(size, 0)
		}
	}
	return nil
}

// receive writes the files from r into dir, which is empty.
func receive(ctx context.Context, dir string, r io.Reader, files []File) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	defer root.Close()
	for _, file := range files {
		name, err := file.local()
		switch {
		case err != nil:
		case file.Folder:
			err = root.Mkdir(name, 0o777)
		default:
			err = receiveFile(ctx, root, name, r, file)
		}
		if errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("%w: %w", ErrLost, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func receiveFile(ctx context.Context, root *os.Root, name string, r io.Reader, file File) error {
	dst, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	size, crc, err := pump(ctx, dst, io.LimitReader(wire{r}, file.Size))
	if err = errors.Join(err, dst.Close()); err != nil {
		return err
	}
	return file.check(size, crc)
}

// wire tells the network's errors from the disk's, and fills each buffer, since TLS gives 16 KiB at a time.
type wire struct{ io.Reader }

func (w wire) Read(p []byte) (int, error) {
	n, err := io.ReadFull(w.Reader, p)
	if err != nil {
		err = fmt.Errorf("%w: the transfer was cut: %w", ErrAway, err)
	}
	return n, err
}

// stallLimit ends a transfer that has stopped moving, however long a healthy one takes.
const stallLimit = 10 * time.Second

type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallLimit))
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallLimit))
	return c.Conn.Write(p)
}
