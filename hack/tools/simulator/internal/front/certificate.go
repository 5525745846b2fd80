package front

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"github.com/vmware/govmomi/vim25/soap"
)

type Certificate struct {
	Thumbprint       string `json:"thumbprint"`
	ThumbprintSHA256 string `json:"thumbprintSha256"`
	CABundle         string `json:"caBundle"`
}

type identity struct{ authority, leaf *tls.Certificate }

func (s *Server) Certificate() Certificate {
	current := s.identity.Load()
	return Certificate{
		Thumbprint:       soap.ThumbprintSHA1(current.leaf.Leaf),
		ThumbprintSHA256: soap.ThumbprintSHA256(current.leaf.Leaf),
		CABundle:         string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: current.authority.Leaf.Raw})),
	}
}

// SwapCertificate also drops every connection, as the restart after a real renewal does.
func (s *Server) SwapCertificate(sameAuthority bool) (Certificate, error) {
	var next identity
	var err error
	if sameAuthority {
		next.authority = s.identity.Load().authority
	} else if next.authority, err = issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Simulated VMCA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil); err != nil {
		return Certificate{}, err
	}
	if next.leaf, err = issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Simulated vCenter"}, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{{127, 0, 0, 1}},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, next.authority); err != nil {
		return Certificate{}, err
	}
	s.identity.Store(&next)
	s.dropConnections()
	return s.Certificate(), nil
}

// issue makes a self-signed certificate if there is no issuer.
func issue(template *x509.Certificate, issuer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
