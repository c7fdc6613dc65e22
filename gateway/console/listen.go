package console

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
)

// certificateFile holds a certificate, its chain and its key. A site may replace it with its own.
const certificateFile = "console.pem"

// listen serves plain HTTP on loopback, and TLS anywhere else.
func (c *Console) listen(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("the console cannot listen on %s (%w): if another client or program has that port, "+
			"set Console.Listen=127.0.0.1:PORT in %s, or give --console HOST:PORT or --console off", address, err, filepath.Join(c.root, config.ClientFile))
	}
	bound := listener.Addr().(*net.TCPAddr)
	port := strconv.Itoa(bound.Port)
	if bound.IP.IsLoopback() {
		c.listener, c.URL = listener, "http://"+bound.String()
		return nil
	}
	host, _, _ := net.SplitHostPort(address)
	if bound.IP.IsUnspecified() {
		host, _ = os.Hostname()
		host = cmp.Or(host, "localhost")
	}
	certificate, err := readCertificate(c.root, host)
	if err != nil {
		_ = listener.Close()
		return err
	}
	c.listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
	c.URL = "https://" + net.JoinHostPort(host, port)
	return nil
}

func readCertificate(root, host string) (tls.Certificate, error) {
	path := confFile(root, certificateFile)
	text, err := readOrCreate(path, func() ([]byte, error) { return selfSigned(host) })
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("the console needs TLS off loopback, and cannot keep its certificate: %w", err)
	}
	certificate, err := tls.X509KeyPair(text, text)
	if err != nil {
		return certificate, fmt.Errorf("%s must hold a certificate and its unencrypted key, in PEM (%w): correct it, or delete it to get a self-signed one", path, err)
	}
	return certificate, nil
}

// selfSigned does not use the installation's authority, whose Ed25519 keys browsers refuse.
func selfSigned(host string) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "tcdispatch console"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(10, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = append(template.IPAddresses, ip)
	} else {
		template.DNSNames = append(template.DNSNames, host)
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), err
}
