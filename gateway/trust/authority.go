package trust

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

const authorityRemedy = "restore it from a backup, or delete it to found a new installation, which every other machine must then join again"

// authority is the file of the root that founded an installation. That root's own
// parts get their credentials from it at each start, and store none.
type authority struct {
	versioned
	Installation string `json:"installation"`
	// Home is the machine and folder of the root. Anywhere else the file is a copy, and stands for
	// another installation: two with one name would each take over the other's running requests.
	Home        string `json:"home"`
	Certificate []byte `json:"certificate"`
	Key         []byte `json:"key"`

	cert   *x509.Certificate
	notice string
}

// credential is a member's certificate and key, and the authority's certificate.
type credential struct {
	versioned
	Authority   []byte `json:"authority"`
	Certificate []byte `json:"certificate"`
	Key         []byte `json:"key"`
}

// openAuthority reads the root's authority, and founds one if there is none.
func openAuthority(root string) (*authority, error) {
	a, err := readAuthority(root)
	if errors.Is(err, fs.ErrNotExist) || err == nil && a.Home == "" {
		if err = locked(root, func() error { return settleAuthority(root) }); err != nil {
			return nil, fmt.Errorf("create the installation's identity: %w", err)
		}
		return readAuthority(root)
	}
	return a, err
}

func settleAuthority(root string) error {
	a, err := readAuthority(root)
	if errors.Is(err, fs.ErrNotExist) {
		a, err = newAuthority()
	}
	if err != nil || a.Home != "" {
		return err
	}
	if a.Home, err = home(root); err != nil {
		return err
	}
	return writeFile(authorityFile(root), a)
}

func newAuthority() (*authority, error) {
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	a := &authority{versioned: versioned{format}, Installation: queue.NewID(), Key: key.Seed()}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "tcdispatch " + a.Installation},
		NotBefore: notBefore, NotAfter: notAfter,
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	a.Certificate, err = x509.CreateCertificate(rand.Reader, template, template, public, key)
	return a, err
}

func readAuthority(root string) (*authority, error) {
	path := authorityFile(root)
	a, err := readFile[*authority](path, authorityRemedy)
	if err != nil {
		return nil, err
	}
	if a.cert, _, err = parsePair(a.Certificate, a.Key); err != nil || a.Installation == "" {
		return nil, damaged(path, authorityRemedy)
	}
	here, err := home(root)
	if err != nil {
		return nil, err
	}
	if a.Home != "" && a.Home != here {
		sum := sha256.Sum256([]byte(a.Installation + " " + here))
		a.Installation = hex.EncodeToString(sum[:6])
		a.notice = fmt.Sprintf(`this root was made at %s, so here it is a new installation, and machines that joined that one are refused. `+
			`If it was moved and the original is gone for good, set "home" to "" in %s and restart`, a.Home, path)
	}
	return a, nil
}

func home(root string) (string, error) {
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	if root, err = filepath.Abs(root); err != nil {
		return "", err
	}
	root, err = filepath.EvalSymlinks(root)
	return strings.ToLower(host) + ":" + root, err
}

func parsePair(der, seed []byte) (*x509.Certificate, ed25519.PrivateKey, error) {
	cert, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, nil, err
	}
	if len(seed) == ed25519.SeedSize {
		if key := ed25519.NewKeyFromSeed(seed); key.Public().(ed25519.PublicKey).Equal(cert.PublicKey) {
			return cert, key, nil
		}
	}
	return nil, nil, errors.New("the key is not the certificate's")
}

// issue makes a credential for m, and fills in its ID and installation.
func (a *authority) issue(m *Member) (credential, error) {
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return credential{}, err
	}
	m.ID, m.Installation = queue.NewID(), a.Installation
	cert, err := x509.CreateCertificate(rand.Reader, m.template(), a.cert, public, ed25519.NewKeyFromSeed(a.Key))
	return credential{versioned{format}, a.Certificate, cert, key.Seed()}, err
}
