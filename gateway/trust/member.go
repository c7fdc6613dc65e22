// Package trust says who belongs to an installation. Each installation has its own
// certificate authority, made on first use, and every connection between its parts
// is mutual TLS, on loopback too. A certificate says which part its holder may be.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"regexp"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Member is what a credential says of its holder.
type Member struct {
	// ID is the certificate's serial number.
	ID   string     `json:"id"`
	Name string     `json:"name"`
	Part queue.Part `json:"part"`
	// Services limits a module. Empty means all.
	Services []request.Service `json:"services,omitempty"`
	// Installation is at most 16 characters of [a-z0-9].
	Installation string `json:"installation"`
}

// Inbox is the prefix of the member's reply subjects, which no module but itself may read.
func (m Member) Inbox() string { return "_INBOX." + m.ID }

// Certificates do not expire, and hold whatever a machine's clock says: they end by revocation.
var (
	notBefore = time.Unix(0, 0)
	notAfter  = time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC) // RFC 5280, 4.1.2.5
)

func (m Member) template() *x509.Certificate {
	serial, _ := new(big.Int).SetString(m.ID, 36)
	cert := &x509.Certificate{
		SerialNumber: serial,
		Subject: pkix.Name{
			CommonName: m.Name, SerialNumber: m.ID,
			Organization: []string{m.Installation}, OrganizationalUnit: []string{string(m.Part)},
		},
		NotBefore: notBefore, NotAfter: notAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}
	for _, s := range m.Services {
		cert.URIs = append(cert.URIs, &url.URL{Scheme: "tcdispatch", Opaque: "service",
			RawQuery: url.Values{"provider": {s.Provider}, "name": {s.Name}}.Encode()})
	}
	return cert
}

func memberOf(cert *x509.Certificate) (Member, error) {
	subject := cert.Subject
	if len(subject.Organization) != 1 || len(subject.OrganizationalUnit) != 1 || rank(queue.Part(subject.OrganizationalUnit[0])) < 0 {
		return Member{}, errors.New("the certificate is not a tcdispatch credential")
	}
	m := Member{ID: subject.SerialNumber, Name: subject.CommonName, Part: queue.Part(subject.OrganizationalUnit[0]), Installation: subject.Organization[0]}
	for _, uri := range cert.URIs {
		m.Services = append(m.Services, request.Service{Provider: uri.Query().Get("provider"), Name: uri.Query().Get("name")})
	}
	return m, nil
}

// Peer gives the holder of the other end of a connection whose handshake used one of this package's configurations.
func Peer(state *tls.ConnectionState) (Member, error) {
	if state == nil || len(state.PeerCertificates) == 0 {
		return Member{}, errors.New("no credential was shown")
	}
	return memberOf(state.PeerCertificates[0])
}

var validName = regexp.MustCompile(`^([\pL\d][\pL\d_.-]{0,62})?$`)

// CheckName refuses a name for a part that would not do in a file's name. None at all will do.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("the name %q must be up to 63 letters, digits, dots, dashes and underscores, and start with a letter or a digit", name)
	}
	return nil
}
