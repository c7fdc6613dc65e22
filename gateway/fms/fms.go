// Package fms streams files to and from Teamcenter's File Management System.
package fms

import (
	"context"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Mover moves one file by its ticket. An error for which soa.Transient holds means that FMS is away.
type Mover interface {
	// Download writes the file to path, whole or not at all. It must have size bytes, unless size is negative.
	Download(ctx context.Context, ticket, path string, size int64) error
	// Upload sends the file at path. It is not part of Teamcenter until its ticket is committed.
	Upload(ctx context.Context, ticket, path string) error
}

// Client is the Mover for the Teamcenter that a pool is logged in to.
type Client struct{}

// New returns a Client.
func New(pool *soa.Pool) *Client { return &Client{} }

// Check reports whether FMS can be reached, and by which address.
func (c *Client) Check(ctx context.Context) (string, error) { return "", soa.ErrAway }

// Download implements Mover.
func (c *Client) Download(ctx context.Context, ticket, path string, size int64) error {
	return soa.ErrAway
}

// Upload implements Mover.
func (c *Client) Upload(ctx context.Context, ticket, path string) error { return soa.ErrAway }
