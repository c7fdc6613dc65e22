package staging

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"time"
)

// PortOffset is how far above the scheduler's Port a node serves files.
const PortOffset = 2

const (
	dialLimit = 2 * time.Second
	// A node that did not answer is asked last for this long.
	shunTime = 10 * time.Second
)

// nodes is the file servers of the scheduler. A Bundle names none of them,
// since each part knows them by addresses of its own: they are asked in turn.
type nodes struct {
	http *http.Client
	all  []*node
}

type node struct {
	url      string
	failedAt atomic.Pointer[time.Time]
}

func newNodes(config *tls.Config, addrs []string) (*nodes, error) {
	n := &nodes{http: &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: dialLimit}).DialContext(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn}, nil
		},
		TLSClientConfig:     config,
		TLSHandshakeTimeout: 2 * dialLimit,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     stallLimit / 2,
		DisableCompression:  true,
	}}}
	for _, addr := range addrs {
		host, port, _ := net.SplitHostPort(addr)
		number, err := strconv.Atoi(port)
		if err != nil {
			return nil, fmt.Errorf("the scheduler's address %q must be host:port", addr)
		}
		n.all = append(n.all, &node{url: "https://" + net.JoinHostPort(host, strconv.Itoa(number+PortOffset))})
	}
	return n, nil
}

func (n *node) shunned() bool {
	at := n.failedAt.Load()
	return at != nil && time.Since(*at) < shunTime
}

// inTurn orders the nodes for a task, the shunned last. Each task starts at a node of its own,
// so one that is staged again is not sent to the same node, which its module may be unable to reach.
func (n *nodes) inTurn(b Bundle) (order []*node, live int) {
	var shunned []*node
	first := int(crc32.ChecksumIEEE([]byte(b.Secret)) >> 8)
	for i := range n.all {
		if node := n.all[(first+i)%len(n.all)]; node.shunned() {
			shunned = append(shunned, node)
		} else {
			order = append(order, node)
		}
	}
	return append(order, shunned...), len(order)
}

// each tries the nodes until one succeeds. What a live node said counts for more than
// another's silence: files on a dead node of three are lost, and not worth waiting for.
func each(ctx context.Context, nodes []*node, try func(*node) error) error {
	var answer, silence error
	for _, node := range nodes {
		switch err := try(node); {
		case err == nil:
			node.failedAt.Store(nil)
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, ErrAway):
			node.failedAt.Store(new(time.Now()))
			silence = err
		case errors.Is(err, ErrLost), errors.Is(err, errNodeUnusable):
			node.failedAt.Store(nil)
			answer = err
		default:
			return err
		}
	}
	return cmp.Or(answer, silence, ErrAway)
}

// call posts b, then content. read, if not nil, takes the body of a good reply.
func (n *nodes) call(ctx context.Context, node *node, path string, b Bundle, content io.Reader, read func(io.Reader) error) error {
	head, err := json.Marshal(b)
	if err != nil {
		return err
	}
	body, length := io.Reader(bytes.NewReader(head)), int64(len(head))
	if content != nil {
		body, length = io.MultiReader(body, content), length+b.size()
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, node.url+path, body)
	if err != nil {
		return err
	}
	req.ContentLength = length
	reply, err := n.http.Do(req)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrAway, err)
	}
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusOK {
		if read == nil {
			return nil
		}
		return read(reply.Body)
	}
	text, _ := io.ReadAll(io.LimitReader(reply.Body, 1024))
	text = bytes.TrimSpace(text)
	switch reply.StatusCode {
	case http.StatusGone:
		return fmt.Errorf("%w: %s has no whole copy", ErrLost, node.url)
	case http.StatusInsufficientStorage:
		return fmt.Errorf("%w: %s", errNodeUnusable, text)
	case http.StatusBadRequest:
		return fmt.Errorf("the scheduler refused the files: %s", text)
	default:
		return fmt.Errorf("%w: %s: %s", ErrAway, node.url, text)
	}
}

func (n *nodes) shares(ctx context.Context, b Bundle) error {
	b.Files = nil
	order, live := n.inTurn(b)
	if live > 0 {
		order = order[:live] // a no costs only a copy
	}
	return each(ctx, order, func(node *node) error { return n.call(ctx, node, sharesPath, b, nil, nil) })
}

func (n *nodes) download(ctx context.Context, dir string, b Bundle) error {
	if b.size() == 0 {
		return receive(ctx, dir, http.NoBody, b.Files)
	}
	dirty := false
	order, _ := n.inTurn(b)
	return each(ctx, order, func(node *node) error {
		return n.call(ctx, node, downloadPath, b, nil, func(body io.Reader) error {
			if dirty {
				removeFiles(dir, b.Files)
			}
			dirty = true
			return receive(ctx, dir, body, b.Files)
		})
	})
}

func removeFiles(dir string, files []File) {
	if root, err := os.OpenRoot(dir); err == nil {
		defer root.Close()
		for _, file := range files {
			if name, err := file.local(); err == nil {
				_ = root.RemoveAll(name) // else writing it again says why
			}
		}
	}
}

func (n *nodes) upload(ctx context.Context, dir string, b Bundle) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	defer root.Close()
	order, _ := n.inTurn(b)
	return each(ctx, order, func(node *node) error {
		r, w := io.Pipe()
		sent := make(chan error, 1)
		go func() {
			err := send(ctx, w, root, b.Files)
			w.CloseWithError(err)
			sent <- err
		}()
		err := n.call(ctx, node, uploadPath, b, r, nil)
		_ = r.Close()
		if sendErr := <-sent; errors.Is(sendErr, ErrLost) {
			return sendErr
		}
		return err
	})
}

func (n *nodes) discard(ctx context.Context, b Bundle) {
	b.Files = nil
	for _, node := range n.all {
		if !node.shunned() && errors.Is(n.call(ctx, node, discardPath, b, nil, nil), ErrAway) {
			node.failedAt.Store(new(time.Now()))
		}
	}
}
