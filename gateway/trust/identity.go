package trust

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
)

// ErrNone means that a root has neither run nor joined an installation.
var ErrNone = errors.New("this root has no identity yet: it gets one from its first `tcdispatch run`, or from `tcdispatch join`")

const credentialRemedy = "make a new invitation on the scheduler, and join again"

// Identity is a part's credential, ready for use.
type Identity struct {
	Member
	// Joined means that the credential came by invitation. Its Name is then unique in the installation.
	Joined bool
	// Notice, if not empty, is a warning for the operator: the root is a copy, or was moved.
	Notice string

	certificate tls.Certificate
	authority   *x509.CertPool
}

// Open gives the identity that part has in root. A root that has joined no installation
// founds one. Several processes may call it at once.
func Open(root string, part queue.Part) (*Identity, error) {
	if err := CheckOwner(root); err != nil {
		return nil, err
	}
	joined := Parts(root)
	if len(joined) == 0 {
		a, err := openAuthority(root)
		if err != nil {
			return nil, err
		}
		return a.identity(part)
	}
	for _, held := range joined {
		if rank(held) >= rank(part) {
			return openJoined(root, held)
		}
	}
	return nil, fmt.Errorf("this root joined as a %s, which does not let it be a %s: run `tcdispatch invite %[2]s` on the scheduler, and join with that",
		joined[len(joined)-1], part)
}

// Find gives the root's most powerful identity, for a command that operates the installation.
// It creates nothing, and fails with ErrNone.
func Find(root string) (*Identity, error) {
	if joined := Parts(root); len(joined) > 0 {
		return openJoined(root, joined[len(joined)-1])
	}
	a, err := readAuthority(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNone
	} else if err != nil {
		return nil, err
	}
	return a.identity(queue.Client)
}

// Parts gives the parts that root joined as. It is empty for a root that has joined nothing.
func Parts(root string) []queue.Part {
	return slices.DeleteFunc(slices.Clone(parts), func(part queue.Part) bool {
		_, err := os.Stat(credentialFile(root, part))
		return err != nil
	})
}

func (a *authority) identity(part queue.Part) (*Identity, error) {
	c, err := a.issue(&Member{Name: string(part), Part: part})
	if err != nil {
		return nil, err
	}
	id, err := c.identity()
	if err == nil {
		id.Notice = a.notice
	}
	return id, err
}

func openJoined(root string, part queue.Part) (*Identity, error) {
	path := credentialFile(root, part)
	c, err := readFile[credential](path, credentialRemedy)
	if err != nil {
		return nil, err
	}
	id, err := c.identity()
	if err != nil {
		return nil, damaged(path, credentialRemedy)
	}
	id.Joined = true
	return id, nil
}

func (c credential) identity() (*Identity, error) {
	cert, key, err := parsePair(c.Certificate, c.Key)
	if err != nil {
		return nil, err
	}
	issuer, err := x509.ParseCertificate(c.Authority)
	if err != nil {
		return nil, err
	}
	id := &Identity{
		certificate: tls.Certificate{Certificate: [][]byte{c.Certificate}, PrivateKey: key, Leaf: cert},
		authority:   x509.NewCertPool(),
	}
	id.authority.AddCert(issuer)
	id.Member, err = memberOf(cert)
	return id, errors.Join(err, cert.CheckSignatureFrom(issuer))
}

// TLS is the configuration for either end of a connection. The other end must
// hold a credential of this installation, which accept then judges.
func (id *Identity) TLS(accept func(Member) error) *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{id.certificate},
		ClientAuth:   tls.RequireAnyClientCert,
		// A credential names a part, not a host, so that addresses may change. VerifyConnection does the checking.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			peer, err := Peer(&state)
			if err != nil {
				return err
			}
			_, err = state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: id.authority})
			if err != nil || peer.Installation != id.Installation {
				return fmt.Errorf("the other end belongs to installation %q, and this root to %q: "+
					"to add this machine to that one, run `tcdispatch invite` there and `tcdispatch join` here; to keep them apart, give each its own Port",
					peer.Installation, id.Installation)
			}
			return accept(peer)
		},
	}
}

// SchedulerOnly accepts only a node of the scheduler.
func SchedulerOnly(peer Member) error {
	if peer.Part != queue.Scheduler {
		return fmt.Errorf("the other end holds a %s's credential, not a scheduler's", peer.Part)
	}
	return nil
}

// Connect gives a connection to the scheduler at addrs. It returns at once: see queue.Connect.
func (id *Identity) Connect(addrs []string) (*queue.Conn, error) {
	return queue.Connect(addrs, id.TLS(SchedulerOnly), id.Inbox(), id.Name, id.Services...)
}

// Area opens a part's staging folder, which reaches the scheduler with this identity.
func (id *Identity) Area(settings config.Part) (*staging.Area, error) {
	return staging.Open(settings.StagingDir, id.Installation, id.TLS(SchedulerOnly), settings.SchedulerAddrs)
}
